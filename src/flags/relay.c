/* SPDX-License-Identifier: BSD-3-Clause */
/* The path on which the engine relays between the flags and the pair's route. A buffer in device
 * memory goes by way of its staging buffer in host memory. */
#include "flags/delivery.h"
#include "flags/path.h"
#include "flags/scan.h"
#include "pair/pairing.h"

/* While the host waits for a round, this many new bytes in staging justify a catch-up kernel before
 * the rest has arrived. */
#define CATCH_UP_WORTH (256 * KIB)

static void begin(struct flag_state *state, uint64_t started)
{
    (void)started;
    pair_begin_round(state->request);
    state->staged_partitions = state->landed_parts = state->caught_up_partitions =
        state->shown_partitions = 0;
}

static bool busy(const struct flag_state *state)
{
    return state->completed < state->request->link.round;
}

static void send_marked(struct flag_state *state, struct range partitions, bool on_device)
{
    struct range parts = {partitions.first * state->split, partitions.count * state->split};
    if (on_device)
        device_add(state->device, parts);
    else
        pair_send(state->request, parts);
}

/* Processes a partition's newly arrived parts, in order: queues their copy to the device, or sets
 * the flag once all have arrived. Returns whether there were any. */
static bool take_arrival(struct flag_state *state, int partition)
{
    uint64_t round = state->request->link.round, split = (uint64_t)state->split;
    uint64_t zero = (round - 1) * split, before = max_u64(state->seen[partition], zero) - zero;
    uint64_t parts = before;
    int first = partition * state->split;
    while (parts < split && pair_arrived(state->request, first + (int)parts))
        parts++;
    if (parts == before)
        return false;
    state->seen[partition] = zero + parts;
    if (flags_uses_staging(state) && !flags_has_kernels(state)) {
        device_add(state->device, (struct range){first + (int)before, (int)(parts - before)});
    } else if (parts == split) {
        state->staged_partitions++;
        /* Releases [arrival]: the partition. */
        if (flags_uses_staging(state))
            partix_release(&state->flags[partition], round * 4 + PARTIX_IN_PLACE);
        else
            partix_release(&state->cpu.flags[partition], round * 4 + PARTIX_READY);
    }
    return true;
}

static bool poll_route(struct flag_state *state)
{
    if (!busy(state))
        return false;
    struct partix_request *request = state->request;
    bool sends = request->link.sends;
    bool worked = sends && scan_marks(state);
    uint64_t pieces = request->link.pieces;
    bool complete = pair_advance(request, true);
    if (!sends)
        worked = scan_partitions(state, take_arrival);
    if (!complete)
        return worked || request->link.pieces != pieces;
    state->completed = request->link.round;
    if (sends)
        direct_consider(&state->direct, state->completed + 1);
    return true;
}

static bool prepared(struct flag_state *state)
{
    return pair_prepare(state->request);
}

/* Whether kernels, and not the copy engine, move arrivals from staging to the receive buffer. */
static bool kernels_deliver(const struct flag_state *state)
{
    return state->staged && !state->request->link.sends && flags_has_kernels(state);
}

static bool is_whole(const struct flag_state *state)
{
    const struct link *link = &state->request->link;
    if (kernels_deliver(state))
        return delivery_reported(&state->control->copy_status, link->round);
    if (flags_uses_staging(state) && !link->sends)
        return state->landed_parts == (uint64_t)link->receive_partitions;
    return state->completed == link->round;
}

/* The user's kernels copy only the partitions that they poll. A catch-up kernel copies the rest
 * when a kernel asks for help, when the host polls a partition, or when the host waits for the
 * round. Acquires [help]. */
static void catch_up(struct flag_state *state)
{
    if (!kernels_deliver(state) || device_catching_up(state->device))
        return;
    uint64_t round = state->request->link.round, *help = &state->control->copy_status.help[0];
    bool asked = partix_acquire(help) == round;
    int polled = atomic_load_explicit(&state->polled, memory_order_relaxed);
    bool publish = polled && (state->staged_partitions > state->shown_partitions ||
                              state->flags[polled - 1] / 4 == round);
    uint64_t fresh = (state->staged_partitions - state->caught_up_partitions) *
                     state->device->image.staging.unit;
    bool awaited =
        state->wanted >= round &&
        (fresh >= CATCH_UP_WORTH || (state->completed == round && state->caught_up < round));
    if (!asked && !publish && !awaited)
        return;
    if (asked)
        delivery_clear_help(help, round);
    if (state->completed == round)
        state->caught_up = round;
    state->caught_up_partitions = state->staged_partitions;
    if (publish)
        state->shown_partitions = state->staged_partitions;
    delivery_catch_up(state, publish);
}

static void announce(struct flag_state *state)
{
    state->device->direct = false;
}

/* The peer's kernels have no access to the buffer on this path. */
static void stop(struct flag_state *state)
{
    (void)state;
}

static void add_status(struct flag_state *state, bool again, struct round_status *status)
{
    (void)again;
    status->marks_known = true;
    status->gpu_copying = state->staged && device_copying(state->device);
    status->gpu_copies = state->staged ? state->device->copies_seen : 0;
}

static bool is_marked(const struct flag_state *state, int partition)
{
    return partix_load(&state->flags[partition]) / 4 >= state->request->link.round;
}

const struct flag_path relay_path = {
    .route_name = pair_route_name,
    .begin = begin,
    .poll = poll_route,
    .busy = busy,
    .send = send_marked,
    .prepared = prepared,
    .is_whole = is_whole,
    .catch_up = catch_up,
    .announce = announce,
    .stop = stop,
    .add_status = add_status,
    .is_marked = is_marked,
};
