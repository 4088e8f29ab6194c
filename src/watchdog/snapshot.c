/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a request's state for the watchdog. */
#include "watchdog/snapshot.h"

/* Counts a send's unmarked partitions, and records the first SNAPSHOT_GAPS ranges of them. */
static void find_gaps(struct snapshot *snapshot, const struct partix_request *request)
{
    snapshot->unmarked = snapshot->gap_count = 0;
    for (int partition = 0; partition < request->partitions; partition++) {
        if (request->rounds->is_marked(request, partition))
            continue;
        snapshot->unmarked++;
        struct range *last = &snapshot->gaps[snapshot->gap_count ? snapshot->gap_count - 1 : 0];
        if (snapshot->gap_count && last->first + last->count == partition)
            last->count++;
        else if (snapshot->gap_count < SNAPSHOT_GAPS)
            snapshot->gaps[snapshot->gap_count++] = (struct range){partition, 1};
    }
}

bool snapshot_update(struct snapshot *snapshot, struct partix_request *request)
{
    const struct snapshot before = *snapshot;
    const struct link *link = &request->link;
    bool same_round = before.round == link->round;
    struct round_status status = request->rounds->status(request, same_round);

    snapshot->round = link->round;
    snapshot->partitions = request->partitions;
    snapshot->linked = link->route != NULL;
    snapshot->pending = status.pending;
    snapshot->work = link->network.moved + status.gpu_copies;
    snapshot->transferring = (link->route && !link->route->passive) || status.gpu_copying;
    snapshot->enqueued = status.enqueued;

    if (!same_round || !status.pending)
        snapshot->unmarked = snapshot->gap_count = 0;
    if (link->sends && status.pending && status.marks_known)
        find_gaps(snapshot, request);
    return !same_round || snapshot->work != before.work || snapshot->linked != before.linked ||
           snapshot->pending != before.pending || snapshot->unmarked != before.unmarked;
}
