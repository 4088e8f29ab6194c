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

#endif
