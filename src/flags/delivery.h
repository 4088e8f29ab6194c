/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides what the host must do on the GPU for a trigger's round, and when that round may be
 * completed. Every call needs the engine's lock; the first two return whether anything happened. */
#ifndef PARTIX_FLAGS_DELIVERY_H
#define PARTIX_FLAGS_DELIVERY_H

#include "flags/state.h"

/* Acts on finished chores. */
bool delivery_collect(struct flag_state *state);

bool delivery_conclude(struct flag_state *state);

/* Tells the device and the direct route of the round, and submits new chores. */
void delivery_submit(struct flag_state *state);

/* Whether kernels have reported that they have copied all of a round. */
bool delivery_reported(const struct partix_copy_status *status, uint64_t round);

/* Clears a kernel's request for help, unless it has changed since `asked` was read. This comes
 * before the catch-up kernel, so that a mark which that kernel misses asks again. */
void delivery_clear_help(uint64_t *help, uint64_t asked);

/* Orders a catch-up kernel: the library's kernel that copies what the user's kernels have left.
 * With `publish`, it also tells the host which partitions are in the receive buffer. */
void delivery_catch_up(struct flag_state *state, bool publish);

#endif
