/* SPDX-License-Identifier: BSD-3-Clause */
/* The network route: UCX active messages. Every call needs the engine's lock. */
#ifndef PARTIX_ROUTE_NETWORK_H
#define PARTIX_ROUTE_NETWORK_H

#include "base/ranges.h"

#include <stdint.h>
#include <sys/queue.h>

/* How long a marked partition may wait for others to share its message. */
#define NETWORK_HOLD_NS ((uint64_t)100000)

struct link;

/* A link's state on the network route. Times are those of clock_ns. */
struct network {
    uint64_t window;         /* rounds that the sender may send before the receiver starts them */
    uint64_t credit;         /* the receiver's round, as the sender knows it */
    uint64_t moved;          /* span handed to UCX, or received, in this round */
    uint64_t marked;         /* send: span marked in this round */
    uint64_t consumed;       /* send: span already sent of the first partition in `queue` */
    uint64_t last_send, due; /* when the queue was last flushed, and when it must be next */
    unsigned operations;     /* UCX operations in flight that use the buffer */
    bool bulk;               /* both buffers are contiguous */
    bool may_use_device;     /* this side's payload is device memory that UCX can move */
    bool rendezvous;         /* bulk messages go by rendezvous, for the sake of device memory */
    char *device;            /* if set, this round's ranges use it in place of the link's buffer */
    bool asked;             /* the sender has asked for credit, so every round is granted at once */
    bool last_resort;       /* the pair would have shared memory, had nothing been refused */
    bool listed;            /* in the list of links that hold partitions back */
    bool blocked;           /* has ranges to send, but too much is in flight to the peer */
    bool joinable;          /* listed and not traced, so network_join_held may be used */
    struct ranges queue;    /* send: partitions that are marked and not yet sent */
    LIST_ENTRY(link) entry; /* while `listed` */
    TAILQ_ENTRY(link) turn; /* in the peer's `blocked` queue */
    struct packet *early;   /* receive: packets of rounds that have not started */
};

extern const struct route network_route;

/* Registers the route's active message handlers. */
void network_open(void);

/* Frees the packet pool. Call it after transport_close, which returns cancelled packets to it. */
void network_close(void);

/* The fast path of Pready: queues a partition if it just extends the last range being held. A held
 * range also shows that the round is active. Otherwise does nothing and returns false. */
bool network_join_held(struct link *link, int partition);

/* Sends held partitions whose time is up, and retries blocked links. */
void network_poll(void);

/* Whether a link has partitions that a later poll will send. */
bool network_holding(void);

/* Whether a link has failed since the last call. The engine then tells the peer, because the
 * program may not be calling partix. */
bool network_take_failures(void);

/* Whether any pair takes this route. */
bool network_in_use(void);

#endif
