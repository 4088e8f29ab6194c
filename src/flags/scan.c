/* SPDX-License-Identifier: BSD-3-Clause */
/* Scans the flag array at a bounded cost per poll, and merges adjacent marks into ranges. */
#include "flags/scan.h"

#include "flags/misuse.h"
#include "flags/path.h"
#include "pair/pairing.h"

#define SCAN_WINDOW 2048 /* flags that one poll reads beyond the first that is not set */

/* Whether the engine has processed all of the partition in this round. */
static bool is_seen(const struct flag_state *state, int partition)
{
    return state->seen[partition] >= state->request->link.round * (uint64_t)state->split;
}

/* Sends the run of adjacent marks that take_mark has gathered. */
static void flush_marks(struct flag_state *state)
{
    struct range run = {state->run_first, state->run_count};
    if (!run.count)
        return;
    state->run_count = 0;
    state->marks_sent = state->request->link.round;
    flags_path(state)->send(state, run, state->run_on_device);
}

/* Adds a partition to the run if it is marked. Acquires [mark]. */
static bool take_mark(struct flag_state *state, int partition)
{
    uint64_t round = state->request->link.round, flag = partix_acquire(&state->flags[partition]);
    if (flag / 4 != round || flags_check_failure(state))
        return false;
    state->seen[partition] = round * (uint64_t)state->split;
    if (UNLIKELY(state->request->link.track))
        track_step(state->request->link.track, EVENT_READY, round, (struct range){partition, 1});
    if (flag % 4 == PARTIX_BY_CPU)
        state->cpu_marked = round;
    bool on_device = flags_uses_staging(state) && flag % 4 != PARTIX_READY;
    if (partition != state->run_first + state->run_count || on_device != state->run_on_device)
        flush_marks(state);
    if (!state->run_count)
        state->run_first = partition;
    state->run_count++;
    state->run_on_device = on_device;
    return true;
}

/* Partitions that come in order cost one check each. The others are found by a window of
 * SCAN_WINDOW partitions, which moves on with each call and wraps around. */
bool scan_partitions(struct flag_state *state, bool (*take)(struct flag_state *, int))
{
    int count = state->request->partitions;
    bool found = false;
    for (; state->low < count; state->low++) {
        if (!is_seen(state, state->low))
            found |= take(state, state->low);
        if (!is_seen(state, state->low))
            break;
    }
    for (int checks = 0; checks < count - state->low - 1 && checks < SCAN_WINDOW; checks++) {
        if (++state->scan_cursor >= count || state->scan_cursor <= state->low)
            state->scan_cursor = state->low + 1;
        if (!is_seen(state, state->scan_cursor))
            found |= take(state, state->scan_cursor);
    }
    return found;
}

bool scan_marks(struct flag_state *state)
{
    bool found = scan_partitions(state, take_mark);
    flush_marks(state);
    return found;
}

void scan_host_marks(struct flag_state *state, struct range partitions)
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
