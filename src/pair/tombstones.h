/* SPDX-License-Identifier: BSD-3-Clause */
/* The tombstone index: each communicator, peer and direction for which this rank may have left
 * tombstones (see match.h). Once a communicator and its requests are freed, its tombstones can
 * affect no match, so they are dropped. Every call needs the engine's lock. */
#ifndef PARTIX_PAIR_TOMBSTONES_H
#define PARTIX_PAIR_TOMBSTONES_H

#include "pair/pair.h"

/* Records a request that is freed without having started. If memory runs out, nothing is recorded
 * and the tombstone may stay until the end. */
void tombstones_add(const struct partix_request *request);

/* Checks a few entries, and calls `forget` for those whose communicator and requests are all freed.
 * One call per tombstones_add keeps the index in proportion to the live communicators. */
void tombstones_collect(void (*forget)(struct comm_id comm, int peer, bool sends));

void tombstones_close(void);

#endif
