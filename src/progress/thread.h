/* SPDX-License-Identifier: BSD-3-Clause */
/* The progress thread, and how callers share the engine with it. Nothing here calls MPI. */
#ifndef PARTIX_PROGRESS_THREAD_H
#define PARTIX_PROGRESS_THREAD_H

#include "progress/placement.h"

struct task;

/* Starts the thread, which calls `callback` after each poll, under the engine's lock. Returns 0 or
 * an errno value. */
int progress_start(const struct placement *placement, void (*callback)(void));
void progress_stop(void);

/* Where the thread runs, so that the library's other threads can use the same CPUs. */
const struct placement *progress_placement(void);

/* Drops the engine's lock, and sees to the work that the caller leaves: wakes the progress thread
 * if it would sleep too long, and runs deferred copies and GPU operations outside the lock. */
void progress_leave(void);

/* progress_leave for a call that sends a control message and waits for no answer. If many messages
 * are queued, it first polls briefly, so that a loop of such calls does not fill memory. */
void progress_leave_paced(void);

/* Polls the engine once. The caller holds its lock. */
void progress_poll(void);

/* Polls the engine for a caller that holds no lock and waits for the task `own`. Does nothing while
 * the progress thread is spinning. */
void progress_assist(struct task *own);

/* Whether the thread has been seen spinning within the last 10 us. Needs no lock. */
bool progress_spinning(void);

/* Call this, without the lock, after each poll that found nothing. Every 1024th call, or every 4th
 * if cores are short, yields the CPU and checks on the peers if that is due. */
void progress_pause(void);

#endif
