/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of tasks that the engine polls, and the rate limit on scans of a long list. */
#include "progress/active.h"

#include "base/clock.h"
#include "base/util.h"

#include <stddef.h>

/* With more tasks than this, there is a pause after each scan. Otherwise every call and control
 * message would scan them all. */
#define FEW_TASKS 256
#define PAUSE_PER_SCAN 4      /* the pause, as a multiple of the scan's time */
#define PAUSE_PER_TASK_NS 400 /* its limit, since a scan may have copied data or lost its core */

static LIST_HEAD(, task) tasks;
static uint64_t count;
static uint64_t needing_thread; /* tasks with `needs_thread` */
static uint64_t additions;      /* calls of active_add */
static uint64_t next_scan;      /* with many tasks, the time in ns at which the pause ends */

void active_add(struct task *task)
{
    additions++;
    if (!task->listed) {
        task->listed = true;
        count++;
        needing_thread += task->needs_thread;
        LIST_INSERT_HEAD(&tasks, task, entry);
    }
}

void active_remove(struct task *task)
{
    if (task->listed) {
        task->listed = false;
        count--;
        needing_thread -= task->needs_thread;
        LIST_REMOVE(task, entry);
    }
}

static bool poll_all(void)
{
    bool worked = false;
    for (struct task *task = LIST_FIRST(&tasks), *next; task; task = next) {
        next = LIST_NEXT(task, entry);
        worked |= task->ops->poll(task);
    }
    return worked;
}

bool active_many(void)
{
    return count > FEW_TASKS;
}

bool active_poll(void)
{
    if (!active_many())
        return poll_all();
    uint64_t begin = clock_ns();
    if (begin < next_scan)
        return false;
    bool worked = poll_all();
    uint64_t end = clock_ns();
    next_scan = end + min_u64(PAUSE_PER_SCAN * (end - begin), count * PAUSE_PER_TASK_NS);
    return worked;
}

bool active_any(void)
{
    return !LIST_EMPTY(&tasks);
}

bool active_needs_thread(void)
{
    return needing_thread > 0;
}

bool active_on_gpu(void)
{
    const struct task *task;
    LIST_FOREACH (task, &tasks, entry) {
        if (task->ops->on_gpu(task))
            return true;
    }
    return false;
}

uint64_t active_additions(void)
{
    return additions;
}

void active_close(void)
{
    while (!LIST_EMPTY(&tasks))
        active_remove(LIST_FIRST(&tasks));
}
