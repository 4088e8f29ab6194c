/* SPDX-License-Identifier: BSD-3-Clause */
/* Searches a request's partitions for new marks or arrivals. Every call needs the engine's lock. */
#ifndef PARTIX_FLAGS_SCAN_H
#define PARTIX_FLAGS_SCAN_H

#include "flags/state.h"

/* Calls `take` on partitions that have not been handed on in this round; on a bounded number of
 * them beyond the first that `take` leaves so. Returns whether any call returned true. */
bool scan_partitions(struct flag_state *state, bool (*take)(struct flag_state *, int partition));

/* Hands the marks that the flags show to the round's path. Returns whether there were any. */
bool scan_marks(struct flag_state *state);

/* Sets the flags of partitions that the host has marked, and hands them on at once. */
void scan_host_marks(struct flag_state *state, struct range partitions);

#endif
