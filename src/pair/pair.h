/* SPDX-License-Identifier: BSD-3-Clause */
/* The struct behind an MPIX_Request. request/request.h has the operations that the API calls. */
#ifndef PARTIX_PAIR_PAIR_H
#define PARTIX_PAIR_PAIR_H

#include "base/lock.h"
#include "comm/comm.h"
#include "pair/kind.h"
#include "pair/rounds.h"
#include "route/link.h"

/* What an init matches on. The ranks are those of the sender. */
struct match_key {
    struct comm_id comm;
    int32_t source, world_source, tag;
    int32_t context; /* 0 for the user's pairs; others keep the parts of composite requests apart */
};

/* Where a side's buffer is. BUFFER_FOR_KERNELS is device memory with a Prequest for kernels. */
enum buffer_kind { BUFFER_ON_HOST, BUFFER_ON_DEVICE, BUFFER_FOR_KERNELS };

/* Every kind of request uses `kind`, `ops`, `rounds`, `active`, `listed` and `comm`. The other
 * members are for pairs. Other kinds leave them zero, so that the fast paths of Pready decline. */
struct partix_request {
    /* The lock to hold while using the request. It is the engine's lock as long as the engine may
     * touch the request. After that it is `own_lock`, or NULL if calls cannot be concurrent. */
    _Atomic(struct lock *) guard;

    /* host_rounds at first; flag_rounds once the request has flag state. */
    _Atomic(const struct round_ops *) rounds;

    /* Whether a round is active. Flag rounds use the control block instead. */
    atomic_bool active;
    uint8_t kind;   /* an enum request_kind */
    bool listed;    /* set while a call checks its array of requests for duplicates */
    bool no_peer;   /* the peer is MPI_PROC_NULL */
    int partitions; /* the user's count; the link may have more */

    /* Per partition. Send: the low byte of the last round in which it was marked. Receive: whether
     * Parrived_any has reported it in round `report_round`. */
    uint8_t *stamps;

    struct link link;
    struct lock own_lock;

    /* For Parrived_any. */
    uint64_t report_round; /* the round that the next two and a receive's `stamps` describe */
    int report_cursor;     /* the partition to check next */
    int reported;          /* how many partitions have been reported */

    const struct request_ops *ops;
    _Atomic(struct flag_state *) flag_state; /* NULL for host rounds */
    struct comm *comm;
    MPI_Status status;            /* what every completion returns, apart from MPI_ERROR */
    struct partix_layout *layout; /* owned; the flattened datatype and count */

    /* The handshake; see pairing.c. */
    struct match_key key;
    enum route_kind preferred; /* the route that the user asked for */
    struct match_entry *entry; /* a receive's place in the order of inits, until it is matched */
    struct ranges backlog;     /* partitions marked before the pair was linked */
    uint64_t last_good_sent;   /* the round in the last FAIL sent, or UINT64_MAX */
    enum buffer_kind buffer;
    enum buffer_kind peer_buffer; /* as the peer's handshake gave it */
    bool offered;                 /* the request counts as started for matching */
    bool freed;                   /* the user has freed the handle */
    bool close_sent;              /* this side has sent CLOSE */
    bool peer_closed;             /* the peer's CLOSE has arrived */
    bool is_part;                 /* of a composite request, so its guard stays the engine's lock */
    bool last_send;               /* MPI_Finalize found this round fully marked */
};

/* Takes the request's guard and returns it, or NULL if there is none. Retries if the guard has
 * changed during the wait. Acquires [guard]. */
static inline struct lock *pair_enter(struct partix_request *request)
{
    for (;;) {
        struct lock *guard = atomic_load_explicit(&request->guard, memory_order_acquire);
        if (!guard)
            return NULL;
        lock_take(guard);
        if (guard == atomic_load_explicit(&request->guard, memory_order_relaxed))
            return guard;
        lock_drop(guard);
    }
}

#endif
