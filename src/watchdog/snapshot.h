/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of a request's round, as the watchdog records it and sends it to the peer. */
#ifndef PARTIX_WATCHDOG_SNAPSHOT_H
#define PARTIX_WATCHDOG_SNAPSHOT_H

#include "pair/match.h"

enum { SNAPSHOT_GAPS = 8 };

struct snapshot {
    uint64_t round;    /* the last round that was started */
    uint64_t work;     /* a counter that changes whenever data moves */
    bool pending;      /* the round is active, and not known to be complete or to have failed */
    bool linked;       /* the request has a route */
    bool transferring; /* the network or a GPU's copy engine may still be moving data */
    bool enqueued;     /* a stream has yet to run a Start or a Wait */
    struct match_diagnosis diagnosis; /* why the request is unmatched; set by the receiving rank */

    /* For a pending send: how many partitions are unmarked, and the first ranges of them. */
    int partitions, unmarked, gap_count;
    struct range gaps[SNAPSHOT_GAPS];
};

/* Updates `snapshot`, except for `diagnosis`, and returns whether the request has progressed since
 * the last update. The caller holds the engine's lock and the request's guard. Moves no data. */
bool snapshot_update(struct snapshot *snapshot, struct partix_request *request);

#endif
