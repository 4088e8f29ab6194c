/* SPDX-License-Identifier: BSD-3-Clause */
/* A task is work that the engine polls. It is embedded in the object that has the work; see
 * progress/active.h. */
#ifndef PARTIX_BASE_TASK_H
#define PARTIX_BASE_TASK_H

#include <stdbool.h>
#include <sys/queue.h>

struct task;

/* The engine's lock is held during both calls. */
struct task_ops {
    /* Does a bounded amount of work, and returns whether anything happened. May remove its own task
     * from the active list and free it, but no other task. */
    bool (*poll)(struct task *task);

    /* Whether a kernel may be waiting for the task. */
    bool (*on_gpu)(const struct task *task);
};

struct task {
    const struct task_ops *ops;
    bool needs_thread; /* work can arise while no caller polls, so the progress thread must */
    bool listed;       /* in the active list */
    LIST_ENTRY(task) entry;
};

#endif
