/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a request stands in its round, as the watchdog sees it and tells the peer. */
#ifndef PARTIX_WATCHDOG_SNAPSHOT_H
#define PARTIX_WATCHDOG_SNAPSHOT_H

#include "pair/match.h"

enum { SNAPSHOT_GAPS = 8 };

struct snapshot {
    uint64_t round; /* the last that was started */
    uint64_t work;  /* changes when the round's bytes move */
    bool pending;   /* the round is active, and not known to be complete or to have failed */
    bool linked;
    bool carrying; /* the network or a GPU's copy engine may still have to do its part */
    bool enqueued; /* a stream has yet to run a Start or a Wait */
    struct match_prospect prospect; /* of a receive that is not matched */

    /* Of a pending send: how many partitions are unmarked, and the first runs of them. */
    int partitions, unmarked, gap_count;
    struct range gaps[SNAPSHOT_GAPS];
};

/* Brings `snapshot` up to date, except for the prospect, and returns whether the request has moved.
 * It needs the engine's lock and the request's guard, and moves no data. */
bool snapshot_update(struct snapshot *snapshot, struct partix_request *request);

#endif
