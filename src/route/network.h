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

struct network {
    uint64_t window;   /* rounds that the sender may send before the receiver starts them */
    uint64_t credit;   /* the receiver's round, as the sender knows it */
    uint64_t moved;    /* of this round's span: handed to UCX, or received */
    uint64_t marked;   /* send: of this round's span */
    uint64_t consumed; /* send: of the first range in the queue */
    uint64_t last_send, due;
    unsigned operations; /* in flight, using the buffer */
    bool bulk;           /* both buffers are contiguous */
    bool may_use_device; /* this side's payload is device memory that UCX can move */
    bool rendezvous;     /* either side's is, so all ranges go in bulk and are fetched */
    char *device;        /* if set, this round's ranges use it in place of the link's buffer */
    bool asked;          /* the sender waits for credit in Pbuf_prepare, so none is held back */
    bool last_resort;    /* the pair would have shared memory, had nothing been refused */
    bool listed;
    bool blocked;  /* it has ranges to send, and too much is on its way to the peer */
    bool joinable; /* listed, and not traced */
    struct ranges queue;
    LIST_ENTRY(link) entry;
    TAILQ_ENTRY(link) turn;
    struct packet *early; /* receive: parcels of rounds that have not started */
};

extern const struct route network_route;

void network_open(void);

/* After transport_close, which hands back the messages that it cancels. */
void network_close(void);

/* Sends a partition if it only lengthens a range that is being held, which shows that the round is
 * active. False for all else. */
bool network_join_held(struct link *link, int partition);

/* Sends what has become due. */
void network_poll(void);

/* Whether a link has partitions that a later poll will send. */
bool network_holding(void);

/* Whether a link has failed since the last call. No caller need be there to tell the peer. */
bool network_take_failures(void);

/* Whether any pair takes this route. */
bool network_in_use(void);

#endif
