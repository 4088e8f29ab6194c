/* SPDX-License-Identifier: BSD-3-Clause */
/* The active list: the tasks that need polling. Every call needs the engine's lock. */
#ifndef PARTIX_PROGRESS_ACTIVE_H
#define PARTIX_PROGRESS_ACTIVE_H

#include "base/task.h"

#include <stdint.h>

/* Adding a task that is in the list, or removing one that is not, leaves the list unchanged. */
void active_add(struct task *task);
void active_remove(struct task *task);

/* Polls each task, and returns whether anything happened. With many tasks, it pauses between scans:
 * a call during the pause returns false at once. */
bool active_poll(void);

/* Whether there are so many tasks that most calls of active_poll return at once. */
bool active_many(void);

bool active_any(void);

/* Whether any task needs the progress thread. */
bool active_needs_thread(void);

/* Whether a kernel may be waiting for any task. */
bool active_on_gpu(void);

/* The number of calls of active_add so far. A change tells the progress thread of new work. */
uint64_t active_additions(void);

/* Empties the list, when partix stops. */
void active_close(void);

#endif
