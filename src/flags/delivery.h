/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides what the host must do on the GPU for a trigger's round, and when that round may be
 * completed. Every call needs the engine's lock; the first two return whether anything happened. */
#ifndef PARTIX_FLAGS_DELIVERY_H
#define PARTIX_FLAGS_DELIVERY_H

#include "flags/trigger.h"

/* Acts on finished chores. */
bool delivery_collect(struct trigger *trigger);

bool delivery_conclude(struct trigger *trigger);

/* Tells the device and the direct route of the round, and submits new chores. */
void delivery_brief(struct trigger *trigger);

#endif
