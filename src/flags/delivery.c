/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags/delivery.h"

#include "base/clock.h"
#include "gpu/copier.h"
#include "pair/pairing.h"

#include <partix/detail/mark.h>

#define SWEEP_WORTH                                                                                \
    (256 * KIB)             /* staged bytes that a waiting host sweeps before the rest has come */
#define HELP_DELAY_NS 30000 /* in which polling kernels usually make a sweep needless */

bool delivery_collect(struct trigger *trigger)
{
    struct partix_request *request = trigger->request;
    uint64_t round = request->link.round;
    bool any = false;
    for (struct range parts; device_collect(trigger->device, &parts); any = true) {
        if (!parts.count || link_failed(&request->link))
            continue;
        if (trigger->device->direct) {
            partix_leave(&trigger->board->direct, round);
        } else if (request->link.sends) {
            pair_send(request, parts);
        } else {
            trigger->landed_parts += (uint64_t)parts.count;
            /* Releases [arrival]: the partitions, in device memory. */
            for (int partition = parts.first / trigger->split;
                 partition < (parts.first + parts.count) / trigger->split; partition++)
                partix_release(&trigger->landed[partition], round * 4 + PARTIX_READY);
        }
    }
    return any;
}

/* Whether the round's bytes have all left the send buffer, or are all in the receive buffer.
 * Acquires [report]. */
static bool is_whole(const struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    if (trigger_is_direct(trigger, link->round) ||
        (trigger->staged && !link->sends && trigger_has_kernels(trigger)))
        return partix_acquire(&trigger_notices(trigger)->reports[link->round % PARTIX_REPORTS]) >=
               link->round;
    if (trigger_uses_staging(trigger) && !link->sends)
        return trigger->landed_parts == (uint64_t)link->receive_partitions;
    return trigger->completed == link->round;
}

/* Acquires [help]: the sweep that follows sees the offers. What was asked since then stays. */
static void clear_help(const struct trigger *trigger, uint64_t asked)
{
    __atomic_compare_exchange_n(&trigger_notices(trigger)->help[trigger->request->link.sends],
                                &asked, 0, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* What is left from earlier rounds must not be taken for a late mark's. */
static void drop_old_help(const struct trigger *trigger)
{
    uint64_t asked = partix_load(&trigger_notices(trigger)->help[1]);
    if (asked && asked < trigger->request->link.round)
        clear_help(trigger, asked);
}

/* Acquires [help] and [grant]. */
static bool help_is_due(struct trigger *trigger, bool urgent)
{
    const struct link *link = &trigger->request->link;
    struct partix_notices *notices = trigger_notices(trigger);
    bool direct = trigger_is_direct(trigger, link->round);
    uint64_t asked = partix_acquire(&notices->help[link->sends]);
    /* A mark that has outlasted its round may have overwritten what this round asked for. */
    bool late =
        link->sends && asked && asked < link->round && trigger->device->round == link->round;
    if ((asked != link->round && !late) ||
        (direct && partix_acquire(&notices->granted) < link->round))
        return false;
    uint64_t now = clock_ns();
    if (!trigger->help_since)
        trigger->help_since = now;
    if (!urgent && direct && now - trigger->help_since < HELP_DELAY_NS)
        return false;
    /* Cleared before the sweep, so a mark that the sweep misses asks again. Kernels may have gone
     * on meanwhile, and what they ask for a later round must stay. */
    clear_help(trigger, asked);
    trigger->help_since = 0;
    return true;
}

/* A sweep is a kernel of ours that copies what the application's kernels have left. */
static void consider_sweep(struct trigger *trigger)
{
    struct device *device = trigger->device;
    uint64_t round = trigger->request->link.round;
    bool direct = trigger_is_direct(trigger, round), wanted = trigger->wanted >= round;
    if (device_sweeping(device) || (!direct && trigger->request->link.sends))
        return;
    int polled = atomic_load_explicit(&trigger->polled, memory_order_relaxed);
    bool publish = polled && (direct || trigger->staged_parts > trigger->shown_parts ||
                              trigger->flags[polled - 1] / 4 == round);
    bool fresh =
        (trigger->staged_parts - trigger->swept_parts) * device->image.staging.unit >= SWEEP_WORTH;
    bool last =
        !direct && wanted && (fresh || (trigger->completed == round && trigger->swept < round));
    if (help_is_due(trigger, wanted) || publish || last) {
        device->wants_sweep = true;
        device->wants_publish = publish;
        trigger->swept = trigger->completed == round ? round : trigger->swept;
        trigger->swept_parts = trigger->staged_parts;
        if (publish) {
            trigger->shown_parts = trigger->staged_parts;
            trigger->polled = 0;
        }
    }
}

/* A kernel does not look at the flags, so it overwrites a mark that the host made before. */
static void check_mixed_marks(struct trigger *trigger, uint64_t round)
{
    for (int partition = 0; partition < trigger->request->partitions; partition++) {
        if (partix_load(&trigger->cpu.marked[partition]) == round &&
            partix_load(&trigger->flags[partition]) % 4 != PARTIX_BY_CPU)
            partix_refuse(&trigger->cpu, PARTIX_MARKED_TWICE, partition);
    }
}

/* Before the host completes a round, the device must forget it if it cannot tell that it is over.
 */
static bool device_let_go(struct trigger *trigger, uint64_t round)
{
    const struct partix_board *board = trigger->board;
    /* Acquires [finished]. */
    bool remembers = partix_load(&board->cached) == round &&
                     partix_acquire(&board->finished) < round &&
                     (trigger->host_started != round || trigger->cpu_marked == round);
    if (remembers && trigger->forgotten != round) {
        if (trigger->wanted < round)
            return false;
        trigger->forgotten = round;
        trigger->device->wants_forget = true;
        if (trigger->request->link.sends)
            check_mixed_marks(trigger, round);
    }
    return !device_copying(trigger->device);
}

bool delivery_conclude(struct trigger *trigger)
{
    uint64_t round = trigger->request->link.round;
    if (trigger->done == round)
        return false;
    if (!is_whole(trigger)) {
        if (trigger_is_direct(trigger, round) || (trigger->staged && trigger_has_kernels(trigger)))
            consider_sweep(trigger);
        return false;
    }
    /* Releases [whole]: the receive buffer. */
    if (UNLIKELY(trigger->request->link.track))
        track_end(trigger->request->link.track);
    atomic_store_explicit(&trigger->whole, round, memory_order_release);
    if (trigger_has_kernels(trigger) &&
        (trigger_stream_busy(trigger) || !device_let_go(trigger, round)))
        return false;
    /* Releases [done]: the buffer. */
    atomic_store_explicit(&trigger->done, round, memory_order_release);
    return true;
}

void delivery_brief(struct trigger *trigger)
{
    const struct link *link = &trigger->request->link;
    struct device *device = trigger->device;
    if (link->sends && device->round != link->round)
        drop_old_help(trigger);
    device->round = link->round;
    device->direct = trigger_is_direct(trigger, link->round);
    /* Releases [grant]: the host's accesses to the buffer. */
    if (device->direct && !link->sends &&
        partix_load(&trigger_notices(trigger)->granted) < link->round)
        partix_release(&trigger_notices(trigger)->granted, link->round);
    copier_submit(device);
}
