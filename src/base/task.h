/* SPDX-License-Identifier: BSD-3-Clause */
/* Work that the engine polls. It is a member of the object that has the work; see
 * progress/active.h. */
#ifndef PARTIX_BASE_TASK_H
#define PARTIX_BASE_TASK_H

#include <stdbool.h>
#include <sys/queue.h>

struct task;

/* The engine's lock is held during both calls. */
struct task_ops {
    /* Does a bounded amount of work, and returns whether anything happened. It may remove its own
     * task from the active list, and free it, but no other. */
    bool (*poll)(struct task *task);

    /* Whether a kernel may be waiting for the task. */
    bool (*on_gpu)(const struct task *task);
};

struct task {
    const struct task_ops *ops;
    bool needs_thread; /* its work arises while no caller is there to poll */
    bool listed;
    LIST_ENTRY(task) entry;
};

#endif
