/* SPDX-License-Identifier: BSD-3-Clause */
/* Where this rank's inits may have left tombstones. Those of a spent communicator can go, since no
 * init of this rank stands before or behind them. Every call needs the engine's lock. */
#ifndef PARTIX_PAIR_TOMBSTONES_H
#define PARTIX_PAIR_TOMBSTONES_H

#include "pair/pair.h"

/* The request is freed without having started. Without memory, its tombstone just stays. */
void tombstones_add(const struct partix_request *request);

/* Looks at a few, and calls `forget` for those whose communicator is spent. One call for each
 * tombstones_add keeps their number in proportion to the live communicators. */
void tombstones_collect(void (*forget)(struct comm_id comm, int peer, bool sends));

void tombstones_close(void);

#endif
