/* SPDX-License-Identifier: BSD-3-Clause */
/* Pready on a Prequest. Not a public API. */
#ifndef PARTIX_MARK_H
#define PARTIX_MARK_H

#include <partix/view.h>

/* The round in which a partition is being marked, or 0 if none is active. While the partition is
 * unmarked in a recent round, that round cannot have completed, so the board need not be read.
 * The engine clears `recent` after a round in which the host marked some partitions. */
PARTIX_INLINE uint64_t partix_marking_round(const struct partix_view *view, int partition)
{
    uint64_t owned = partix_load(&view->counters->owned);
    uint64_t last = partix_load(&view->marked[partition]);
    uint64_t recent = partix_acquire(&view->counters->recent);
    if (owned || last < recent)
        return owned ? owned : recent;
    uint64_t round = partix_active_round(view);
    if (round && !view->request) {
        partix_store(&view->board->cached, round);
        if (view->copies) /* whoever trusts `recent` must also see the route */
            partix_fence(PARTIX_GPU);
        partix_store(&view->counters->recent, round);
    }
    return round;
}

/* The leader's checks. Returns an MPI class; on success `round` is 0 if nothing is to be sent. */
PARTIX_INLINE int partix_admit(const struct partix_view *view, int partition, uint64_t *round)
{
    *round = 0;
    if (!view->sends)
        return partix_refuse(view, PARTIX_MARK_ON_RECEIVE, partition);
    if (partition < 0 || partition >= view->partitions)
        return partix_refuse(view, PARTIX_OUT_OF_RANGE, partition);
    bool failed = partix_failed(view);
    uint64_t active =
        view->no_peer ? partix_active_round(view) : partix_marking_round(view, partition);
    if (failed)
        return MPI_ERR_OTHER;
    if (!active)
        return partix_refuse(view, PARTIX_INACTIVE, partition);
    if (view->no_peer)
        return MPI_SUCCESS;

    /* On the direct route this mark also releases the bytes to a receiver that pulls them. */
    const struct partix_direct *direct = partix_direct_in(view, active);
    enum partix_scope scope = direct ? direct->job.scope : PARTIX_GPU;
    if (direct)
        partix_fence(scope);
    if (partix_raise(&view->marked[partition], active, scope) >= active)
        return partix_refuse(view, PARTIX_MARKED_TWICE, partition);
    *round = active;
    return MPI_SUCCESS;
}

/* Leaves a marked partition to the receiver's pollers, or to a sweep by either host. */
PARTIX_INLINE void partix_leave(const struct partix_direct *direct, uint64_t round)
{
    partix_release(&direct->notices->help[0], round);
    partix_store(&direct->notices->help[1], round);
}

/* What a team does after its leader has marked. Smaller values are MPI classes to return. */
enum { PARTIX_STAGE = 1 << 16, PARTIX_PUSH };

/* Finishes the mark if the team has nothing to copy. */
PARTIX_INLINE int partix_plan_mark(const struct partix_view *view, int partition, uint64_t round,
                                   enum partix_team team)
{
    bool able = view->copies && (team != PARTIX_THREAD || view->staging.pieces == 1);
    const struct partix_direct *direct = partix_direct_in(view, round);
    if (direct) {
        if (able && partix_granted(direct, round))
            return PARTIX_PUSH;
        partix_leave(direct, round);
    } else if (able) {
        return PARTIX_STAGE;
    } else {
        /* Publishes the partition; pairs with the engine's acquire of the flag. */
        uint64_t kind = view->request  ? PARTIX_BY_CPU
                        : view->copies ? PARTIX_IN_PLACE
                                       : PARTIX_READY;
        partix_release(&view->flags[partition], round * 4 + kind);
    }
    return MPI_SUCCESS;
}

PARTIX_INLINE int partix_mark(const struct partix_view *view, int partition, enum partix_team team)
{
    if (!view)
        return MPI_ERR_REQUEST;
    partix_team_sync(team);
    uint64_t round = 0;
    int plan = MPI_SUCCESS;
    if (partix_leads(team)) {
        plan = partix_admit(view, partition, &round);
        if (round)
            plan = partix_plan_mark(view, partition, round, team);
    }
    plan = (int)partix_team_share(team, (uint64_t)plan);

    if (plan == PARTIX_PUSH) {
        while (partix_job_carry(&view->counters->direct.job, partition, round, team))
            continue;
    } else if (plan == PARTIX_STAGE) {
        uint64_t begin = (uint64_t)partition * view->staging.unit;
        partix_copy(&view->staging.to, &view->staging.from, begin, begin + view->staging.unit,
                    team);
        partix_team_sync(team);
        if (partix_leads(team))
            partix_release(&view->flags[partition], round * 4 + PARTIX_READY);
    }
#ifndef __CUDA_ARCH__
    if (view->request && round)
        partix_cpu_marked(view->request, partition);
#endif
    return plan >= PARTIX_STAGE ? MPI_SUCCESS : plan;
}

PARTIX_INLINE int partix_mark_range(const struct partix_view *view, int low, int high)
{
    if (!view)
        return MPI_ERR_REQUEST;
    if (low > high)
        return partix_refuse(view, PARTIX_BAD_ARGUMENT, low);
    if (high >= view->partitions)
        return partix_refuse(view, PARTIX_OUT_OF_RANGE, high);
    int error = MPI_SUCCESS;
    for (int partition = low; partition <= high && error == MPI_SUCCESS; partition++)
        error = partix_mark(view, partition, PARTIX_THREAD);
    return error;
}

PARTIX_INLINE int partix_mark_list(const struct partix_view *view, int length,
                                   const int partitions[])
{
    if (!view)
        return MPI_ERR_REQUEST;
    if (length < 0 || (length > 0 && !partitions))
        return partix_refuse(view, PARTIX_BAD_ARGUMENT, length);
    int error = MPI_SUCCESS;
    for (int i = 0; i < length && error == MPI_SUCCESS; i++)
        error = partix_mark(view, partitions[i], PARTIX_THREAD);
    return error;
}

PARTIX_INLINE int partix_contribute(const struct partix_view *view, int partition, int contributors,
                                    enum partix_team team)
{
    if (!view)
        return MPI_ERR_REQUEST;
    if (contributors < 1)
        return partix_refuse(view, PARTIX_BAD_ARGUMENT, contributors);
    /* partix_mark refuses what cannot be counted. */
    if (contributors > 1 && view->sends && partition >= 0 && partition < view->partitions) {
        partix_team_sync(team);
        bool last = false;
        if (partix_leads(team)) {
            /* Each contributor releases its writes here, and the last acquires them all. */
            uint64_t *count = &view->contributed[partition];
            partix_fence(PARTIX_GPU);
            last = partix_add(count, 1, PARTIX_GPU) + 1 >= (uint64_t)contributors;
            if (last)
                partix_store(count, 0);
        }
        if (!partix_team_share(team, last))
            return MPI_SUCCESS;
    }
    return partix_mark(view, partition, team);
}

#endif
