/* SPDX-License-Identifier: BSD-3-Clause */
/* The single-copy and mapped routes: both ranks copy pieces straight from buffer to buffer. */
#ifndef PARTIX_ROUTE_COPY_H
#define PARTIX_ROUTE_COPY_H

#include "base/shm.h"
#include "datatype/buffer.h"
#include "route/scan_delay.h"

#include <stdatomic.h>

struct link;

/* A run of log positions, counted over all rounds, that one side has claimed. */
struct piece {
    uint64_t from, to;
    uint64_t by_sender;
};

struct copy {
    struct partix_buffer theirs; /* at our address if `mapped`, else at the peer's */
    struct shm_place place;      /* of the attachment behind `theirs`, if there is one */
    bool mapped;
    bool granted; /* the receiver has started this round */
    bool complete;
    bool refused;                 /* the kernel has stopped allowing this side to copy */
    uint32_t entries;             /* send: in the log */
    struct scan_delay scan_delay; /* receive: since `logged` was last read */
    uint64_t piece;               /* the most that one claim takes */
    uint64_t step;                /* send: log bytes between announcements */
    uint64_t base;                /* the log position at which this round begins */
    uint64_t logged;           /* send: log bytes of this round. Receive: those that are tallied. */
    uint64_t due;              /* send: `logged` at the next announcement */
    _Atomic uint32_t *log;     /* in the channel, */
    _Atomic uint64_t *log_end; /* as is this */
    uint64_t expected;         /* send: the claim cursor, if the receiver has not moved it */
    struct piece claim;        /* this side's latest */
    struct link *next_deferred;
};

/* Releases [log-entry] and [log-end]: the log and the partition. */
static inline void copy_log(struct copy *copy, int partition, uint64_t unit)
{
    uint64_t logged = copy->logged += unit, base = copy->base;
    _Atomic uint64_t *log_end = copy->log_end;
    atomic_store_explicit(&copy->log[copy->entries++], (uint32_t)partition, memory_order_release);
    atomic_store_explicit(log_end, base + logged, memory_order_release);
}

extern const struct route single_copy_route, mapped_route;

/* Sizes the pieces, and returns the size of the channel. */
uint64_t copy_plan(struct link *link);

/* The receiver prepares a new channel. */
void copy_clear(const struct link *link);

/* A link that `defers_copies` only claims a long piece, so that others need not wait for the
 * engine's lock meanwhile. The lock's holder takes the list of such links, and copies their pieces
 * after it has dropped the lock. */
struct link *copy_take_deferred(void);
void copy_run_deferred(struct link *list);

/* The links whose claims the kernel has refused to copy, listed by `next_deferred`. Each piece
 * stays claimed until the receiver's engine delivers it; see pair/forward.h. Null `bytes` fail the
 * round. */
struct link *copy_take_refused(void);
void copy_pack_piece(const struct link *link, struct piece piece, char *bytes);
void copy_deliver_piece(struct link *link, struct piece piece, const void *bytes);

#endif
