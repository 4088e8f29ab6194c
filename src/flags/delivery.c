/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags/delivery.h"

#include "base/clock.h"
#include "gpu/worker.h"
#include "pair/pairing.h"

#include <partix/detail/mark.h>

#define CATCH_UP_WORTH                                                                             \
    (256 * KIB)             /* staged bytes that a waiting host sweeps before the rest has come */
#define HELP_DELAY_NS 30000 /* in which polling kernels usually make a sweep needless */

bool delivery_collect(struct flag_state *state)
{
    struct partix_request *request = state->request;
    uint64_t round = request->link.round;
    bool any = false;
    for (struct range parts; device_collect(state->device, &parts); any = true) {
        if (!parts.count || link_failed(&request->link))
            continue;
        if (state->device->direct) {
            partix_leave(&state->control->direct, round);
        } else if (request->link.sends) {
            pair_send(request, parts);
        } else {
            state->landed_parts += (uint64_t)parts.count;
            /* Releases [arrival]: the partitions, in device memory. */
            for (int partition = parts.first / state->split;
                 partition < (parts.first + parts.count) / state->split; partition++)
                partix_release(&state->landed[partition], round * 4 + PARTIX_READY);
        }
    }
    return any;
}

/* Whether the round's bytes have all left the send buffer, or are all in the receive buffer.
 * Acquires [report]. */
static bool is_whole(const struct flag_state *state)
{
    const struct link *link = &state->request->link;
    if (flags_is_direct(state, link->round) ||
        (state->staged && !link->sends && flags_has_kernels(state)))
        return partix_acquire(&flags_copy_status(state)->reports[link->round % PARTIX_REPORTS]) >=
               link->round;
    if (flags_uses_staging(state) && !link->sends)
        return state->landed_parts == (uint64_t)link->receive_partitions;
    return state->completed == link->round;
}

/* Acquires [help]: the sweep that follows sees the offers. What was asked since then stays. */
static void clear_help(const struct flag_state *state, uint64_t asked)
{
    __atomic_compare_exchange_n(&flags_copy_status(state)->help[state->request->link.sends], &asked,
                                0, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* What is left from earlier rounds must not be taken for a late mark's. */
static void drop_old_help(const struct flag_state *state)
{
    uint64_t asked = partix_load(&flags_copy_status(state)->help[1]);
    if (asked && asked < state->request->link.round)
        clear_help(state, asked);
}

/* Acquires [help] and [grant]. */
static bool help_is_due(struct flag_state *state, bool urgent)
{
    const struct link *link = &state->request->link;
    struct partix_copy_status *copy_status = flags_copy_status(state);
    bool direct = flags_is_direct(state, link->round);
    uint64_t asked = partix_acquire(&copy_status->help[link->sends]);
    /* A mark that has outlasted its round may have overwritten what this round asked for. */
    bool late = link->sends && asked && asked < link->round && state->device->round == link->round;
    if ((asked != link->round && !late) ||
        (direct && partix_acquire(&copy_status->granted) < link->round))
        return false;
    uint64_t now = clock_ns();
    if (!state->help_since)
        state->help_since = now;
    if (!urgent && direct && now - state->help_since < HELP_DELAY_NS)
        return false;
    /* Cleared before the sweep, so a mark that the sweep misses asks again. Kernels may have gone
     * on meanwhile, and what they ask for a later round must stay. */
    clear_help(state, asked);
    state->help_since = 0;
    return true;
}

/* A sweep is a kernel of ours that copies what the application's kernels have left. */
static void consider_catch_up(struct flag_state *state)
{
    struct device *device = state->device;
    uint64_t round = state->request->link.round;
    bool direct = flags_is_direct(state, round), wanted = state->wanted >= round;
    if (device_catching_up(device) || (!direct && state->request->link.sends))
        return;
    int polled = atomic_load_explicit(&state->polled, memory_order_relaxed);
    bool publish = polled && (direct || state->staged_parts > state->shown_parts ||
                              state->flags[polled - 1] / 4 == round);
    bool fresh = (state->staged_parts - state->caught_up_parts) * device->image.staging.unit >=
                 CATCH_UP_WORTH;
    bool last =
        !direct && wanted && (fresh || (state->completed == round && state->caught_up < round));
    if (help_is_due(state, wanted) || publish || last) {
        device->wants_catch_up = true;
        device->wants_publish = publish;
        state->caught_up = state->completed == round ? round : state->caught_up;
        state->caught_up_parts = state->staged_parts;
        if (publish) {
            state->shown_parts = state->staged_parts;
            state->polled = 0;
        }
    }
}

/* A kernel does not look at the flags, so it overwrites a mark that the host made before. */
static void check_mixed_marks(struct flag_state *state, uint64_t round)
{
    for (int partition = 0; partition < state->request->partitions; partition++) {
        if (partix_load(&state->cpu.marked[partition]) == round &&
            partix_load(&state->flags[partition]) % 4 != PARTIX_BY_CPU)
            partix_refuse(&state->cpu, PARTIX_MARKED_TWICE, partition);
    }
}

/* Before the host completes a round, the device must forget it if it cannot tell that it is over.
 */
static bool device_forgot_round(struct flag_state *state, uint64_t round)
{
    const struct partix_control_block *control = state->control;
    /* Acquires [finished]. */
    bool remembers = partix_load(&control->cached) == round &&
                     partix_acquire(&control->finished) < round &&
                     (state->host_started != round || state->cpu_marked == round);
    if (remembers && state->forgotten != round) {
        if (state->wanted < round)
            return false;
        state->forgotten = round;
        state->device->wants_forget = true;
        if (state->request->link.sends)
            check_mixed_marks(state, round);
    }
    return !device_copying(state->device);
}

bool delivery_conclude(struct flag_state *state)
{
    uint64_t round = state->request->link.round;
    if (state->done == round)
        return false;
    if (!is_whole(state)) {
        if (flags_is_direct(state, round) || (state->staged && flags_has_kernels(state)))
            consider_catch_up(state);
        return false;
    }
    /* Releases [whole]: the receive buffer. */
    if (UNLIKELY(state->request->link.track))
        track_end(state->request->link.track);
    atomic_store_explicit(&state->whole, round, memory_order_release);
    if (flags_has_kernels(state) &&
        (flags_stream_busy(state) || !device_forgot_round(state, round)))
        return false;
    /* Releases [done]: the buffer. */
    atomic_store_explicit(&state->done, round, memory_order_release);
    return true;
}

void delivery_submit(struct flag_state *state)
{
    const struct link *link = &state->request->link;
    struct device *device = state->device;
    if (link->sends && device->round != link->round)
        drop_old_help(state);
    device->round = link->round;
    device->direct = flags_is_direct(state, link->round);
    /* Releases [grant]: the host's accesses to the buffer. */
    if (device->direct && !link->sends &&
        partix_load(&flags_copy_status(state)->granted) < link->round)
        partix_release(&flags_copy_status(state)->granted, link->round);
    gpu_worker_submit(device);
}
