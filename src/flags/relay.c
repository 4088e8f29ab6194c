/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags/relay.h"

#include "pair/pairing.h"

#include <partix/config.h>

#define SCAN_WINDOW 2048 /* flags that one poll reads beyond the first that is not set */

static void fail_for_misuse(struct trigger *trigger, uint64_t misuse)
{
    static const char *const causes[] = {
        [PARTIX_MARK_ON_RECEIVE] = "Pready was called on a receive",
        [PARTIX_POLL_ON_SEND] = "Parrived was called on a send",
        [PARTIX_OUT_OF_RANGE] = "the partition is out of range",
        [PARTIX_BAD_ARGUMENT] =
            "an argument is invalid: a range, a list or a count of contributors",
        [PARTIX_INACTIVE] = "the request is inactive",
        [PARTIX_MARKED_TWICE] = "the partition is marked twice in a round",
        [PARTIX_STARTED_TWICE] = "the request is started while it is active",
        [PARTIX_WRONG_ABI] =
            ("the call was compiled with the headers of another version of partix; "
             "recompile it with those of " PARTIX_VERSION)};
    enum partix_misuse cause = (enum partix_misuse)(misuse % 256);
    /* Acquires [finished] and [started]. */
    uint64_t finished = partix_acquire(&trigger->board->finished);
    uint64_t started = partix_acquire(&trigger->board->started);
    link_fail(&trigger->request->link, started - (started > finished), true, partix_result(cause),
              "misuse of a Prequest (partition or argument %d): %s", (int)(uint32_t)(misuse >> 8),
              cause >= PARTIX_MARK_ON_RECEIVE && cause <= PARTIX_WRONG_ABI ? causes[cause]
                                                                           : "unknown");
}

/* Acquires [misuse]. */
bool relay_failed(struct trigger *trigger)
{
    uint64_t misuse = partix_acquire(&trigger->board->misuse);
    if (UNLIKELY(misuse) && !link_failed(&trigger->request->link))
        fail_for_misuse(trigger, misuse);
    return link_failed(&trigger->request->link);
}

static bool is_seen(const struct trigger *trigger, int partition)
{
    return trigger->seen[partition] >= trigger->request->link.round * (uint64_t)trigger->split;
}

/* Hands on the run of neighbouring marks that take_mark has gathered. */
static void flush_marks(struct trigger *trigger)
{
    struct range run = trigger->run;
    if (!run.count)
        return;
    trigger->run.count = 0;
    trigger->handed_on = trigger->request->link.round;
    struct range parts = {run.first * trigger->split, run.count * trigger->split};
    if (trigger_is_direct(trigger, trigger->request->link.round))
        device_add(trigger->device, run);
    else if (trigger->run_on_device)
        device_add(trigger->device, parts);
    else
        pair_send(trigger->request, parts);
}

/* Adds a partition to the run if it is marked. Acquires [mark]. */
static bool take_mark(struct trigger *trigger, int partition)
{
    uint64_t round = trigger->request->link.round,
             flag = partix_acquire(&trigger->flags[partition]);
    if (flag / 4 != round || relay_failed(trigger))
        return false;
    trigger->seen[partition] = round * (uint64_t)trigger->split;
    if (UNLIKELY(trigger->request->link.track))
        track_step(trigger->request->link.track, EVENT_READY, round, (struct range){partition, 1});
    if (flag % 4 == PARTIX_BY_CPU)
        trigger->cpu_marked = round;
    if (trigger_is_direct(trigger, round))
        trigger->landed[partition] = round;
    bool on_device = trigger_uses_staging(trigger) && flag % 4 != PARTIX_READY;
    if (partition != trigger->run.first + trigger->run.count || on_device != trigger->run_on_device)
        flush_marks(trigger);
    if (!trigger->run.count)
        trigger->run.first = partition;
    trigger->run.count++;
    trigger->run_on_device = on_device;
    return true;
}

/* Hands on the parts of a partition that have arrived, in order. Returns whether any had. */
static bool take_arrival(struct trigger *trigger, int partition)
{
    uint64_t round = trigger->request->link.round, split = (uint64_t)trigger->split;
    uint64_t zero = (round - 1) * split, before = max_u64(trigger->seen[partition], zero) - zero;
    uint64_t parts = before;
    int first = partition * trigger->split;
    while (parts < split && pair_arrived(trigger->request, first + (int)parts))
        parts++;
    if (parts == before)
        return false;
    trigger->seen[partition] = zero + parts;
    if (trigger_uses_staging(trigger) && !trigger_has_kernels(trigger)) {
        device_add(trigger->device, (struct range){first + (int)before, (int)(parts - before)});
    } else if (parts == split) {
        trigger->staged_parts++;
        /* Releases [arrival]: the partition. */
        if (trigger_uses_staging(trigger))
            partix_release(&trigger->flags[partition], round * 4 + PARTIX_IN_PLACE);
        else
            partix_release(&trigger->cpu.flags[partition], round * 4 + PARTIX_READY);
    }
    return true;
}

/* Partitions that come in order cost one look each. The others are found by a roving window. */
static bool scan(struct trigger *trigger, bool (*take)(struct trigger *, int))
{
    int count = trigger->request->partitions;
    bool found = false;
    for (; trigger->low < count; trigger->low++) {
        if (!is_seen(trigger, trigger->low))
            found |= take(trigger, trigger->low);
        if (!is_seen(trigger, trigger->low))
            break;
    }
    for (int looks = 0; looks < count - trigger->low - 1 && looks < SCAN_WINDOW; looks++) {
        if (++trigger->rover >= count || trigger->rover <= trigger->low)
            trigger->rover = trigger->low + 1;
        if (!is_seen(trigger, trigger->rover))
            found |= take(trigger, trigger->rover);
    }
    return found;
}

bool relay_poll_marks(struct trigger *trigger)
{
    bool found = scan(trigger, take_mark);
    flush_marks(trigger);
    return found;
}

bool relay_poll(struct trigger *trigger)
{
    struct partix_request *request = trigger->request;
    bool sends = request->link.sends;
    bool worked = sends && relay_poll_marks(trigger);
    uint64_t pieces = request->link.pieces;
    bool complete = pair_advance(request, true);
    if (!sends)
        worked = scan(trigger, take_arrival);
    if (!complete)
        return worked || request->link.pieces != pieces;
    trigger->completed = request->link.round;
    if (sends)
        direct_consider(&trigger->direct, trigger->completed + 1);
    return true;
}

void relay_host_marks(struct trigger *trigger, struct range partitions)
{
    for (int partition = partitions.first; partition < partitions.first + partitions.count;
         partition++) {
        if (!is_seen(trigger, partition)) {
            partix_store(&trigger->flags[partition],
                         trigger->request->link.round * 4 + PARTIX_BY_CPU);
            take_mark(trigger, partition);
        }
    }
    flush_marks(trigger);
}
