/* SPDX-License-Identifier: BSD-3-Clause */
/* Relays a trigger's flags to and from its route. Every call needs the engine's lock. */
#ifndef PARTIX_FLAGS_RELAY_H
#define PARTIX_FLAGS_RELAY_H

#include "flags/state.h"

/* Turns misuse on the board into a failure, and returns whether the request has failed. */
bool relay_failed(struct flag_state *state);

/* Works on a round that goes through the host. Returns whether anything happened. */
bool relay_poll(struct flag_state *state);

/* Hands on the marks that flags show. Returns whether there were any. */
bool relay_poll_marks(struct flag_state *state);

void relay_host_marks(struct flag_state *state, struct range partitions);

#endif
