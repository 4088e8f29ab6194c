/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress/watch.h"

#include "base/clock.h"
#include "base/util.h"

#define FEW 256
#define REST 4           /* after a pass over many, in lengths of that pass */
#define REST_EACH_NS 400 /* at most, since a pass may have copied data or lost its core */

static LIST_HEAD(, trigger) watched;
static uint64_t count, with_device, additions, next_pass;

void watch_add(struct trigger *trigger)
{
    additions++;
    if (!trigger->watched) {
        trigger->watched = true;
        count++;
        with_device += trigger->device != NULL;
        LIST_INSERT_HEAD(&watched, trigger, entry);
    }
}

void watch_remove(struct trigger *trigger)
{
    if (trigger->watched) {
        trigger->watched = false;
        count--;
        with_device -= trigger->device != NULL;
        LIST_REMOVE(trigger, entry);
    }
}

static bool poll_all(void (*settle)(struct partix_request *))
{
    bool worked = false;
    for (struct trigger *trigger = LIST_FIRST(&watched), *next; trigger; trigger = next) {
        next = LIST_NEXT(trigger, entry);
        worked |= trigger_poll(trigger);
        if (trigger_idle(trigger))
            watch_remove(trigger);
        settle(trigger->request);
    }
    return worked;
}

bool watch_many(void)
{
    return count > FEW;
}

/* Without the rest, each call and each letter would cost a pass. */
bool watch_poll(void (*settle)(struct partix_request *))
{
    if (!watch_many())
        return poll_all(settle);
    uint64_t begin = clock_ns();
    if (begin < next_pass)
        return false;
    bool worked = poll_all(settle);
    uint64_t end = clock_ns();
    next_pass = end + min_u64(REST * (end - begin), count * REST_EACH_NS);
    return worked;
}

bool watch_any(void)
{
    return !LIST_EMPTY(&watched);
}

bool watch_needs_thread(void)
{
    return with_device > 0;
}

bool watch_on_gpu(void)
{
    const struct trigger *trigger;
    LIST_FOREACH (trigger, &watched, entry) {
        if (trigger_on_gpu(trigger))
            return true;
    }
    return false;
}

uint64_t watch_additions(void)
{
    return additions;
}
