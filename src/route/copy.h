/* SPDX-License-Identifier: BSD-3-Clause */
/* The single-copy and mapped routes: both ranks copy pieces straight from buffer to buffer. The top
 * of copy.c explains the log and the claims. */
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

/* A link's state on these routes. "Send:" and "receive:" mark members that one side uses. */
struct copy {
    struct partix_buffer theirs; /* the peer's buffer: our address if `mapped`, else its own */
    struct shm_place place;      /* of the attachment behind `theirs`, if there is one */
    bool mapped;
    bool granted; /* the receiver has started this round */
    bool complete;
    bool refused;                 /* the kernel has stopped allowing this side to copy */
    uint32_t entries;             /* send: log entries of this round */
    struct scan_delay scan_delay; /* receive: since `logged` was last read */
    uint64_t piece;               /* the most bytes that one claim takes */
    uint64_t step;                /* send: log bytes between announcements */
    uint64_t base;                /* the log position at which this round begins */
    uint64_t logged;       /* bytes of this round that were logged (send) or counted (receive) */
    uint64_t due;          /* send: `logged` at the next announcement */
    _Atomic uint32_t *log; /* in the channel */
    _Atomic uint64_t *log_end;  /* the channel's `logged` */
    uint64_t expected;          /* send: the claim cursor, if the receiver has not moved it */
    struct piece claim;         /* this side's latest claim */
    struct link *next_deferred; /* in the deferred list or the refused list */
};

/* Appends a partition of `unit` bytes to the log. Releases [log-entry] and [log-end]: the log and
 * the partition's data. */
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

/* A link with `defers_copies` claims a long piece but does not copy it yet, so that other threads
 * need not wait for the engine's lock during the copy. The lock's holder takes the list of such
 * links, drops the lock, and then runs the copies. */
struct link *copy_take_deferred(void);
void copy_run_deferred(struct link *list);

/* Takes the list (by `next_deferred`) of links whose claimed piece the operating system refused to
 * copy. Such a piece travels in a control message (see pair/forward.h): the sender packs it, and it
 * stays claimed until the receiver delivers it. Delivering NULL `bytes` fails the round. */
struct link *copy_take_refused(void);
void copy_pack_piece(const struct link *link, struct piece piece, char *bytes);
void copy_deliver_piece(struct link *link, struct piece piece, const void *bytes);

#endif
