/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags/relay.h"

#include "pair/pairing.h"

#include <partix/config.h>

#define SCAN_WINDOW 2048 /* flags that one poll reads beyond the first that is not set */

static void fail_for_misuse(struct flag_state *state, uint64_t misuse)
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
    uint64_t finished = partix_acquire(&state->control->finished);
    uint64_t started = partix_acquire(&state->control->started);
    link_fail(&state->request->link, started - (started > finished), true, partix_result(cause),
              "misuse of a Prequest (partition or argument %d): %s", (int)(uint32_t)(misuse >> 8),
              cause >= PARTIX_MARK_ON_RECEIVE && cause <= PARTIX_WRONG_ABI ? causes[cause]
                                                                           : "unknown");
}

/* Acquires [misuse]. */
bool relay_failed(struct flag_state *state)
{
    uint64_t misuse = partix_acquire(&state->control->misuse);
    if (UNLIKELY(misuse) && !link_failed(&state->request->link))
        fail_for_misuse(state, misuse);
    return link_failed(&state->request->link);
}

static bool is_seen(const struct flag_state *state, int partition)
{
    return state->seen[partition] >= state->request->link.round * (uint64_t)state->split;
}

/* Hands on the run of neighbouring marks that take_mark has gathered. */
static void flush_marks(struct flag_state *state)
{
    struct range run = state->run;
    if (!run.count)
        return;
    state->run.count = 0;
    state->handed_on = state->request->link.round;
    struct range parts = {run.first * state->split, run.count * state->split};
    if (flags_is_direct(state, state->request->link.round))
        device_add(state->device, run);
    else if (state->run_on_device)
        device_add(state->device, parts);
    else
        pair_send(state->request, parts);
}

/* Adds a partition to the run if it is marked. Acquires [mark]. */
static bool take_mark(struct flag_state *state, int partition)
{
    uint64_t round = state->request->link.round, flag = partix_acquire(&state->flags[partition]);
    if (flag / 4 != round || relay_failed(state))
        return false;
    state->seen[partition] = round * (uint64_t)state->split;
    if (UNLIKELY(state->request->link.track))
        track_step(state->request->link.track, EVENT_READY, round, (struct range){partition, 1});
    if (flag % 4 == PARTIX_BY_CPU)
        state->cpu_marked = round;
    if (flags_is_direct(state, round))
        state->landed[partition] = round;
    bool on_device = flags_uses_staging(state) && flag % 4 != PARTIX_READY;
    if (partition != state->run.first + state->run.count || on_device != state->run_on_device)
        flush_marks(state);
    if (!state->run.count)
        state->run.first = partition;
    state->run.count++;
    state->run_on_device = on_device;
    return true;
}

/* Hands on the parts of a partition that have arrived, in order. Returns whether any had. */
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
        state->staged_parts++;
        /* Releases [arrival]: the partition. */
        if (flags_uses_staging(state))
            partix_release(&state->flags[partition], round * 4 + PARTIX_IN_PLACE);
        else
            partix_release(&state->cpu.flags[partition], round * 4 + PARTIX_READY);
    }
    return true;
}

/* Partitions that come in order cost one look each. The others are found by a roving window. */
static bool scan(struct flag_state *state, bool (*take)(struct flag_state *, int))
{
    int count = state->request->partitions;
    bool found = false;
    for (; state->low < count; state->low++) {
        if (!is_seen(state, state->low))
            found |= take(state, state->low);
        if (!is_seen(state, state->low))
            break;
    }
    for (int looks = 0; looks < count - state->low - 1 && looks < SCAN_WINDOW; looks++) {
        if (++state->scan_cursor >= count || state->scan_cursor <= state->low)
            state->scan_cursor = state->low + 1;
        if (!is_seen(state, state->scan_cursor))
            found |= take(state, state->scan_cursor);
    }
    return found;
}

bool relay_poll_marks(struct flag_state *state)
{
    bool found = scan(state, take_mark);
    flush_marks(state);
    return found;
}

bool relay_poll(struct flag_state *state)
{
    struct partix_request *request = state->request;
    bool sends = request->link.sends;
    bool worked = sends && relay_poll_marks(state);
    uint64_t pieces = request->link.pieces;
    bool complete = pair_advance(request, true);
    if (!sends)
        worked = scan(state, take_arrival);
    if (!complete)
        return worked || request->link.pieces != pieces;
    state->completed = request->link.round;
    if (sends)
        direct_consider(&state->direct, state->completed + 1);
    return true;
}

void relay_host_marks(struct flag_state *state, struct range partitions)
{
    for (int partition = partitions.first; partition < partitions.first + partitions.count;
         partition++) {
        if (!is_seen(state, partition)) {
            partix_store(&state->flags[partition], state->request->link.round * 4 + PARTIX_BY_CPU);
            take_mark(state, partition);
        }
    }
    flush_marks(state);
}
