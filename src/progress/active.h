/* SPDX-License-Identifier: BSD-3-Clause */
/* The active list: the tasks that need polling. Every call needs the engine's lock. */
#ifndef PARTIX_PROGRESS_ACTIVE_H
#define PARTIX_PROGRESS_ACTIVE_H

#include "base/task.h"

#include <stdint.h>

/* Either does nothing if the task is there already, or is not there. */
void active_add(struct task *task);
void active_remove(struct task *task);

/* Polls each task, and returns whether anything happened. */
bool active_poll(void);

/* Whether there are so many tasks that most calls of active_poll return at once. */
bool active_many(void);

bool active_any(void);

/* Whether any task needs the progress thread. */
bool active_needs_thread(void);

/* Whether a kernel may be waiting for any task. */
bool active_on_gpu(void);

/* The number of calls of active_add so far. */
uint64_t active_additions(void);

/* Empties the list, when partix stops. */
void active_close(void);

#endif
