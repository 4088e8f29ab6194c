/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/watch.h"

static LIST_HEAD(, trigger) watched;
static uint64_t with_device, additions;

void watch_add(struct trigger *trigger)
{
    additions++;
    if (!trigger->watched) {
        trigger->watched = true;
        with_device += trigger->device != NULL;
        LIST_INSERT_HEAD(&watched, trigger, entry);
    }
}

void watch_remove(struct trigger *trigger)
{
    if (trigger->watched) {
        trigger->watched = false;
        with_device -= trigger->device != NULL;
        LIST_REMOVE(trigger, entry);
    }
}

bool watch_poll(void (*settle)(struct partix_request *))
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
