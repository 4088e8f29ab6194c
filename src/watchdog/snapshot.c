/* SPDX-License-Identifier: BSD-3-Clause */
#include "watchdog/snapshot.h"

#include "flags/state.h"
#include "gpu/worker.h"

/* As far as this side can tell without copying. */
static bool is_complete(struct partix_request *request)
{
    struct link *link = &request->link;
    const struct flag_state *state = request->flag_state;
    if (state)
        return state->whole >= link->round || state->completed >= link->round;
    return link->route && link->route->is_complete(link);
}

static bool is_marked(const struct partix_request *request, int partition)
{
    uint64_t round = request->link.round;
    const struct flag_state *state = request->flag_state;
    if (!state)
        return request->stamps[partition] == (uint8_t)round;
    return partix_load(&state->flags[partition]) / 4 >= round ||
           (flags_is_direct(state, round) && state->device->marks[partition] >= round);
}

static void find_gaps(struct snapshot *snapshot, const struct partix_request *request)
{
    snapshot->unmarked = snapshot->gap_count = 0;
    for (int partition = 0; partition < request->partitions; partition++) {
        if (is_marked(request, partition))
            continue;
        snapshot->unmarked++;
        struct range *last = &snapshot->gaps[snapshot->gap_count ? snapshot->gap_count - 1 : 0];
        if (snapshot->gap_count && last->first + last->count == partition)
            last->count++;
        else if (snapshot->gap_count < SNAPSHOT_GAPS)
            snapshot->gaps[snapshot->gap_count++] = (struct range){partition, 1};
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
        gpu_worker_submit(device);
        gpu_worker_notify();
    }
    return true;
}

bool snapshot_update(struct snapshot *snapshot, struct partix_request *request)
{
    const struct snapshot before = *snapshot;
    const struct link *link = &request->link;
    const struct flag_state *state = request->flag_state;
    /* Acquires [finished]. */
    bool active = state ? partix_acquire(&state->control->finished) < link->round
                        : atomic_load_explicit(&request->active, memory_order_relaxed);
    bool direct = state && flags_is_direct(state, link->round);
    bool copies = state && state->staged && !direct;

    snapshot->round = link->round;
    snapshot->partitions = request->partitions;
    snapshot->linked = link->route != NULL;
    snapshot->pending = active && !request->no_peer && !link_failed(link) && !is_complete(request);
    snapshot->work = link->network.moved + (copies ? state->device->copies_seen : 0);
    snapshot->carrying =
        (link->route && !link->route->passive) || (copies && device_copying(state->device));
    snapshot->enqueued = state && flags_stream_busy(state);

    bool same_round = before.round == link->round;
    if (!same_round || !snapshot->pending)
        snapshot->unmarked = snapshot->gap_count = 0;
    if (link->sends && snapshot->pending && (!direct || fetch_marks(state->device, same_round)))
        find_gaps(snapshot, request);
    return !same_round || snapshot->work != before.work || snapshot->linked != before.linked ||
           snapshot->pending != before.pending || snapshot->unmarked != before.unmarked;
}
