/* SPDX-License-Identifier: BSD-3-Clause */
/* The triggers that need polling. Every call needs the engine's lock. */
#ifndef PARTIX_PROGRESS_ACTIVE_H
#define PARTIX_PROGRESS_ACTIVE_H

#include "flags/state.h"

/* It stays until it is idle. */
void active_add(struct flag_state *state);
void active_remove(struct flag_state *state);

/* Polls each, and calls `settle` on its request, which may destroy it. */
bool active_poll(void (*settle)(struct partix_request *));

/* Whether there are so many that active_poll skips most of its turns. */
bool active_many(void);

bool active_any(void);

/* Whether some have flags or receipts that a GPU writes, so that no caller will do the polling. */
bool active_needs_thread(void);

/* Whether a kernel may be waiting for one of them. */
bool active_on_gpu(void);

/* Grows with each active_add. */
uint64_t active_additions(void);

#endif
