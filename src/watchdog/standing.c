/* SPDX-License-Identifier: BSD-3-Clause */
#include "watchdog/standing.h"

#include "flags/trigger.h"
#include "gpu/copier.h"

/* As far as this side can tell without copying. */
static bool is_complete(struct partix_request *request)
{
    struct link *link = &request->link;
    const struct trigger *trigger = request->trigger;
    if (trigger)
        return trigger->whole >= link->round || trigger->completed >= link->round;
    if (!link->route)
        return false;
    if (link->reaches_peer)
        return link->copy.complete;
    return link->sends || !link->route->passive ? link->route->advance(link, false)
                                                : link->staged.complete;
}

static bool is_marked(const struct partix_request *request, int partition)
{
    uint64_t round = request->link.round;
    const struct trigger *trigger = request->trigger;
    if (!trigger)
        return request->stamps[partition] == (uint8_t)round;
    return partix_load(&trigger->flags[partition]) / 4 >= round ||
           (trigger_is_direct(trigger, round) && trigger->device->marks[partition] >= round);
}

static void find_gaps(struct standing *standing, const struct partix_request *request)
{
    standing->unmarked = standing->gap_count = 0;
    for (int partition = 0; partition < request->partitions; partition++) {
        if (is_marked(request, partition))
            continue;
        standing->unmarked++;
        struct range *last = &standing->gaps[standing->gap_count ? standing->gap_count - 1 : 0];
        if (standing->gap_count && last->first + last->count == partition)
            last->count++;
        else if (standing->gap_count < STANDING_GAPS)
            standing->gaps[standing->gap_count++] = (struct range){partition, 1};
    }
}

/* On the direct route, kernels mark in device memory only. Each look at a round that lasts orders a
 * copy of those marks for the next look. Returns whether the last copy can be read. */
static bool fetch_marks(struct device *device, bool lasts)
{
    if (device->wants_marks || device_copying(device))
        return false;
    if (lasts) {
        device->wants_marks = true;
        copier_submit(device);
        copier_notify();
    }
    return true;
}

bool standing_update(struct standing *standing, struct partix_request *request)
{
    const struct standing before = *standing;
    const struct link *link = &request->link;
    const struct trigger *trigger = request->trigger;
    /* Acquires [finished]. */
    bool active = trigger ? partix_acquire(&trigger->board->finished) < link->round
                          : atomic_load_explicit(&request->active, memory_order_relaxed);
    bool direct = trigger && trigger_is_direct(trigger, link->round);
    bool copies = trigger && trigger->staged && !direct;

    standing->round = link->round;
    standing->partitions = request->partitions;
    standing->linked = link->route != NULL;
    standing->pending = active && !request->no_peer && !link_failed(link) && !is_complete(request);
    standing->work = link->network.moved + (copies ? trigger->device->copies_seen : 0);
    standing->carrying =
        (link->route && !link->route->passive) || (copies && device_copying(trigger->device));
    standing->enqueued = trigger && trigger_stream_busy(trigger);

    bool same_round = before.round == link->round;
    if (!same_round || !standing->pending)
        standing->unmarked = standing->gap_count = 0;
    if (link->sends && standing->pending && (!direct || fetch_marks(trigger->device, same_round)))
        find_gaps(standing, request);
    return !same_round || standing->work != before.work || standing->linked != before.linked ||
           standing->pending != before.pending || standing->unmarked != before.unmarked;
}
