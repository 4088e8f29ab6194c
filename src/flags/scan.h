/* SPDX-License-Identifier: BSD-3-Clause */
/* Searches a request's partitions for new marks or arrivals. Every call needs the engine's lock. */
#ifndef PARTIX_FLAGS_SCAN_H
#define PARTIX_FLAGS_SCAN_H

#include "flags/state.h"

/* Calls `take` on partitions that are not yet seen in this round; `take` updates `state->seen`.
 * Beyond the first partition that stays unseen, only a bounded number are checked. Returns whether
 * any call returned true. */
bool scan_partitions(struct flag_state *state, bool (*take)(struct flag_state *, int partition));

/* Passes newly flagged marks to the path's `send`. Returns whether there were any. */
bool scan_marks(struct flag_state *state);

/* Sets the flags of partitions that the host has marked, and passes them to the path at once. */
void scan_host_marks(struct flag_state *state, struct range partitions);

#endif
