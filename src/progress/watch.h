/* SPDX-License-Identifier: BSD-3-Clause */
/* The triggers that need polling. Every call needs the engine's lock. */
#ifndef PARTIX_PROGRESS_WATCH_H
#define PARTIX_PROGRESS_WATCH_H

#include "flags/trigger.h"

/* It stays until it is idle. */
void watch_add(struct trigger *trigger);
void watch_remove(struct trigger *trigger);

/* Polls each, and calls `settle` on its request, which may destroy it. */
bool watch_poll(void (*settle)(struct partix_request *));

/* Whether there are so many that watch_poll skips most of its turns. */
bool watch_many(void);

bool watch_any(void);

/* Whether some have flags or receipts that a GPU writes, so that no caller will do the polling. */
bool watch_needs_thread(void);

/* Whether a kernel may be waiting for one of them. */
bool watch_on_gpu(void);

/* Grows with each watch_add. */
uint64_t watch_additions(void);

#endif
