/* SPDX-License-Identifier: BSD-3-Clause */
/* One side of a pair, as the routes see it: a host buffer, partition counts and a round. */
#ifndef PARTIX_ROUTE_LINK_H
#define PARTIX_ROUTE_LINK_H

#include "base/ranges.h"
#include "base/settings.h"
#include "base/shm.h"
#include "datatype/buffer.h"
#include "route/copy.h"
#include "route/network.h"
#include "route/route.h"
#include "route/staged.h"

#include <mpi.h>
#include <stdatomic.h>

enum { CAUSE_SIZE = 200 };

/* The most bytes that a rank sets aside for one peer's messages, outside the user's buffers. */
#define STAGING_PER_PEER (32 * MIB)

struct failure {
    int error_class;
    char cause[CAUSE_SIZE];
};

struct link {
    const struct route *route; /* NULL until both sides have agreed on one */
    struct partix_buffer buffer;
    uint64_t round;      /* counts from 1; 0 before the first start */
    struct track *track; /* NULL unless the request is traced */
    bool sends;
    int send_partitions, receive_partitions;

    /* Routes count in `span`, which is the size in bytes unless that is 0. An empty message gets a
     * span that both partition counts divide, so that its partitions still overlap and arrive. The
     * units are the span of one send partition and of one receive partition. */
    uint64_t bytes, span, send_unit, receive_unit;

    /* Rounds after `last_good` fail; UINT64_MAX means no failure. Stored after `failure`. */
    _Atomic uint64_t last_good;

    union {
        struct staged staged;
        struct copy copy;
    };
    struct network network;

    int peer;             /* rank in MPI_COMM_WORLD */
    uint64_t id, peer_id; /* identify the two sides in messages; see link_register */

    const struct route *proposed; /* the route whose set-up this side holds, or NULL */

    /* See channel.h. */
    char *channel;
    struct shm_place channel_place;
    uint64_t charge; /* bytes taken from the peer's staging budget */
    bool uses_copy;  /* `copy` is the union's member in use */

    bool defers_copies; /* the link is driven under the engine's lock; see copy_take_deferred */
    uint64_t pieces;    /* how many this side has claimed on the copy routes */
    uint64_t *received; /* receive: per partition, the span received, summed over all rounds */

    atomic_flag failing; /* set by the first link_fail, which alone writes `failure` */
    bool failed_here;    /* the failure arose on this side, so the peer has to be told */
    struct failure failure;
};

/* link_register gives the link an id, by which link_find finds it until link_unregister. An id is
 * never reused. All three need the engine's lock. */
bool link_register(struct link *link);
void link_unregister(struct link *link);
struct link *link_find(uint64_t id);

/* For iterating over the links while dropping the lock in between. A link keeps its index, which is
 * below the capacity. link_at returns NULL for an unused index. */
uint32_t link_capacity(void);
struct link *link_at(uint32_t index);

static inline uint32_t link_index(uint64_t id)
{
    return (uint32_t)id;
}

/* Calls `visit` on each registered link, which may unregister it. */
void link_each(void (*visit)(struct link *link, void *context), void *context);

/* Frees the table of registered links, which must be empty. */
void link_free_table(void);

/* Fails the rounds after `last_good`. `here` says that the failure arose on this side. If the link
 * has failed before, the first cause stays, and `last_good` can only go down. Any thread may call
 * this. */
__attribute__((cold, format(printf, 5, 6))) void link_fail(struct link *link, uint64_t last_good,
                                                           bool here, int error_class,
                                                           const char *format, ...);

static inline void link_out_of_memory(struct link *link)
{
    link_fail(link, link->round - (link->round > 0), true, MPI_ERR_NO_MEM, "out of memory");
}

/* Acquires [failure]. */
static inline bool link_failed(const struct link *link)
{
    uint64_t last_good = atomic_load_explicit(&link->last_good, memory_order_acquire);
    return last_good != UINT64_MAX && (link->round > last_good || link->failed_here);
}

/* Whether a failure arose on this side. Does not read the round, and so needs no guard. */
static inline bool link_failed_here(const struct link *link)
{
    /* Acquires [failure]. */
    return atomic_load_explicit(&link->last_good, memory_order_acquire) != UINT64_MAX &&
           link->failed_here;
}

/* link_charge takes bytes from the peer's STAGING_PER_PEER, or returns false if too few are left.
 * link_refund gives them back. Both need the engine's lock. */
bool link_charge(struct link *link, uint64_t bytes);
void link_refund(struct link *link);

/* Counts part of the span as received in this round. */
void link_count_received(struct link *link, uint64_t position, uint64_t length);

static inline bool link_has_received(const struct link *link, int partition)
{
    return link->received[partition] >= link->round * link->receive_unit;
}

#endif
