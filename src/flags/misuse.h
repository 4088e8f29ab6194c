/* SPDX-License-Identifier: BSD-3-Clause */
/* A kernel cannot call an error handler, so it records a wrong call in the control block. */
#ifndef PARTIX_FLAGS_MISUSE_H
#define PARTIX_FLAGS_MISUSE_H

#include "flags/state.h"

/* Fails the request if a wrong call has been recorded, and returns whether the request has failed,
 * for any reason. Needs the engine's lock. */
bool flags_check_failure(struct flag_state *state);

#endif
