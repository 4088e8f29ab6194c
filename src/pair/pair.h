/* SPDX-License-Identifier: BSD-3-Clause */
/* What a request is made of. request.h has the operations that the API calls. */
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

/* Where a side's buffer is. The last is device memory that has a Prequest. */
enum buffer_kind { BUFFER_ON_HOST, BUFFER_ON_DEVICE, BUFFER_FOR_KERNELS };

/* Every kind of request has `kind`, `ops`, `rounds`, `active`, `listed` and `comm`. The other
 * members are a pair's. Other kinds leave them zero, so that a mark fails its first check there. */
struct partix_request {
    /* The lock to hold while using the request. It is the engine's as long as the progress thread
     * has business with it. After that it is `own_lock`, or none if MPI allows one thread only. */
    _Atomic(struct lock *) guard;

    /* It changes from host_rounds to flag_rounds when the request gets flag arrays. */
    _Atomic(const struct round_ops *) rounds;

    /* For host rounds. With flag arrays, the control block says which round is active. */
    atomic_bool active;
    uint8_t kind; /* an enum request_kind */
    bool listed;  /* while a call checks its array */
    bool no_peer; /* MPI_PROC_NULL */
    int partitions;

    /* Per partition. Send: the low byte of the last round in which it was marked. Receive: whether
     * Parrived_any has reported it in round `report_round`. */
    uint8_t *stamps;

    struct link link;
    struct lock own_lock;

    uint64_t report_round;
    int report_cursor, reported;

    const struct request_ops *ops;
    _Atomic(struct flag_state *) flag_state; /* NULL for host rounds */
    struct comm *comm;
    MPI_Status status;
    struct partix_layout *layout; /* NULL if the buffer is contiguous */

    /* The handshake; see pairing.c. */
    struct match_key key;
    enum route_kind preferred;
    struct match_entry *entry; /* a receive's place in the order of inits, until it is matched */
    struct ranges backlog;     /* marked before the pair was linked */
    uint64_t last_good_sent;   /* in a FAIL; as the link's before there was one */
    enum buffer_kind buffer, peer_buffer; /* the peer's as it was when the pair was linked */
    bool offered, freed, close_sent, peer_closed;
    bool is_part;   /* of a composite request, so it stays under the engine's lock */
    bool last_send; /* MPI_Finalize found this round fully marked */
};

/* Takes the request's guard, which may change while we wait for it. Acquires [guard]. */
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
