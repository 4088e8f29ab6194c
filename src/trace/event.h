/* SPDX-License-Identifier: BSD-3-Clause */
/* The events that a trace records, and the requests that they refer to. */
#ifndef PARTIX_TRACE_EVENT_H
#define PARTIX_TRACE_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The request that events refer to. Ranks are those of MPI_COMM_WORLD, and partitions are the
 * user's. */
struct subject {
    bool sends;
    int peer, tag, partitions;
    uint64_t bytes;

    /* Known once the pair is linked. */
    const char *route;
    int peer_partitions;
    uint64_t send_id; /* the id of the sender's link */

    /* The round in progress, or 0, and when it began. A round becomes an event when it ends. */
    uint64_t open_round, began;

    /* For the ring, which keeps a subject for as long as any event refers to it. */
    unsigned references;
    int number; /* among this rank's subjects in the trace file */
    struct subject *next_free;
};

enum event_kind { EVENT_READY, EVENT_SENT, EVENT_ARRIVED, EVENT_ROUND };

struct event {
    struct subject *subject;
    uint64_t time, round;
    union {
        int partition;
        uint64_t began; /* of a round, whose `time` is its end */
    };
    enum event_kind kind;
    bool direct, unfinished; /* of a round: it took the direct path; it never completed */
};

static inline const char *event_name(enum event_kind kind)
{
    static const char *const names[] = {"ready", "sent", "arrived", "round"};
    return names[kind];
}

struct request_name {
    char text[64];
};

static inline struct request_name request_name(bool sends, int peer, int tag)
{
    struct request_name name;
    (void)snprintf(name.text, sizeof name.text, "%s rank %d, tag %d",
                   sends ? "send to" : "receive from", peer, tag);
    return name;
}

#endif
