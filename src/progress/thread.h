/* SPDX-License-Identifier: BSD-3-Clause */
/* The progress thread, and how callers share the engine with it. Nothing here calls MPI. */
#ifndef PARTIX_PROGRESS_THREAD_H
#define PARTIX_PROGRESS_THREAD_H

#include "progress/placement.h"

struct task;

/* The thread calls `callback` after each poll, under the engine's lock. Returns an errno value. */
int progress_start(const struct placement *placement, void (*callback)(void));
void progress_stop(void);

/* Where the thread runs, for others that poll to run beside it. */
const struct placement *progress_placement(void);

/* Drops the engine's lock, after making sure that what the caller left gets done. */
void progress_leave(void);

/* The same for a call that posts a letter and never waits for an answer. It stays a little while if
 * many wait to be sent, so that a loop of such calls does not fill memory with them. */
void progress_leave_paced(void);

/* Polls the engine once. The caller holds its lock. */
void progress_poll(void);

/* The same for a caller without the lock that waits on a flag array. It does nothing while the
 * thread spins. */
void progress_assist(struct task *own);

bool progress_spinning(void);

/* Called after each poll that found nothing, without the lock. It lets other threads have the core
 * once a wait has grown long, and at once if cores are short, and checks on the peers. */
void progress_pause(void);

#endif
