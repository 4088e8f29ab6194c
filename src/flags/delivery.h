/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides which GPU operations a flag round needs, and when the host may complete that round. Every
 * call needs the engine's lock. */
#ifndef PARTIX_FLAGS_DELIVERY_H
#define PARTIX_FLAGS_DELIVERY_H

#include "flags/state.h"

/* Handles finished GPU operations: sends the parts that have reached staging, and flags those that
 * have reached the receive buffer. Returns whether any operation had finished. */
bool delivery_collect(struct flag_state *state);

/* Advances `whole` and `done` to the link's round when it qualifies, or else orders a catch-up
 * kernel if one is needed. Returns whether `done` advanced. */
bool delivery_conclude(struct flag_state *state);

/* Passes the link's round on to the device and the path, and submits the pending GPU operations. */
void delivery_submit(struct flag_state *state);

/* Whether kernels have reported that they have copied all of a round. */
bool delivery_reported(const struct partix_copy_status *status, uint64_t round);

/* Clears a kernel's request for a catch-up kernel, unless `*help` no longer equals `asked`. Call it
 * before ordering that kernel, so that a mark which the kernel misses leaves a new request. */
void delivery_clear_help(uint64_t *help, uint64_t asked);

/* Orders a catch-up kernel: the library's kernel that copies what the user's kernels have left.
 * With `publish`, it also tells the host which partitions are in the receive buffer. */
void delivery_catch_up(struct flag_state *state, bool publish);

#endif
