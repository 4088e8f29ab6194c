/* SPDX-License-Identifier: BSD-3-Clause */
/* Pready on a Prequest. Not a public API. */
#ifndef PARTIX_MARK_H
#define PARTIX_MARK_H

#include <partix/state.h>

/* The leader's checks. Returns an MPI class, and on success the state and the receiver's grant. */
PARTIX_INLINE int partix_admit(const struct partix_view *view, int partition,
                               struct partix_state *state, uint64_t *granted)
{
    struct partix_counters *counters = partix_counters_of(view);
    uint64_t recent = partix_load(&counters->recent);
    *granted = partix_load(&counters->granted);
    *state = partix_known(view, 0);
    if (!view->sends)
        return partix_refuse(view, PARTIX_MARK_ON_RECEIVE, partition);
    if (partition < 0 || partition >= view->partitions)
        return partix_refuse(view, PARTIX_OUT_OF_RANGE, partition);
    /* A round without a peer waits for no mark, so it may be over before the kernel has begun. */
    if (view->no_peer)
        return state->failed ? MPI_ERR_OTHER : MPI_SUCCESS;

    /* While the partition is unmarked in a recent round, that round cannot have completed. The
     * engine clears `recent` after a round in which the host marked some partitions. */
    if (!state->round && recent) {
        uint64_t last = partix_load(&view->marked[partition]);
        *state = partix_known(view, 0);
        state->round = last < recent ? recent : 0;
    }
    bool unknown = !state->round;
    if (unknown || (partix_direct_in(view, *state) && *granted < state->round)) {
        if (partix_update(view, state) && unknown && !view->request &&
            partix_raise(&counters->recent, state->round, PARTIX_GPU) < state->round)
            partix_store(&view->board->cached, state->round);
        *granted = partix_load(&counters->granted);
    }
    if (state->failed)
        return MPI_ERR_OTHER;
    return state->round ? MPI_SUCCESS : partix_refuse(view, PARTIX_INACTIVE, partition);
}

/* Leaves an offered partition to the receiver's pollers, or to a sweep by either host. Releases
 * [help]: the offer. */
PARTIX_INLINE void partix_leave(const struct partix_direct *direct, uint64_t round)
{
    partix_release(&direct->notices->help[0], round);
    partix_store(&direct->notices->help[1], round);
}

/* What a team does after its leader has marked. Smaller values are MPI classes to return. */
enum { PARTIX_STAGE = 1 << 16, PARTIX_PUSH_ALONE, PARTIX_PUSH };

/* Marks, and finishes if there is nothing for the caller to copy. It copies up to `at_once` pieces
 * in one go; a caller that is not `willing` copies no more than that. `round` is 0 unless marked.
 */
PARTIX_INLINE int partix_plan_mark(const struct partix_view *view, int partition, uint64_t at_once,
                                   bool willing, uint64_t *round)
{
    struct partix_state state;
    uint64_t granted;
    int error = partix_admit(view, partition, &state, &granted);
    if (error != MPI_SUCCESS || view->no_peer)
        return error;

    const struct partix_direct *direct = partix_direct_in(view, state);
    bool whole = view->staging.pieces <= at_once, able = view->copies && (willing || whole);
    uint64_t last = partix_raise(&view->marked[partition], state.round, PARTIX_GPU);
    if (!direct && !able) {
        /* Releases [mark]: the partition. A second mark would store the same, so this need not wait
         * for `last`. */
        uint64_t kind = view->request  ? PARTIX_BY_CPU
                        : view->copies ? PARTIX_IN_PLACE
                                       : PARTIX_READY;
        partix_release(&view->flags[partition], state.round * 4 + kind);
    }
    if (last >= state.round)
        return partix_refuse(view, PARTIX_MARKED_TWICE, partition);
    *round = state.round;
    /* Releases [offer] to a late block of an enqueued mark, which may draw one of our tickets. */
    if (!direct && able && at_once && view->staging.pieces > partix_team_pieces(PARTIX_WARP))
        partix_fence(PARTIX_GPU);
    if (!direct)
        return able ? PARTIX_STAGE : MPI_SUCCESS;

    able = able && partix_grants(granted, state.round);
    if (able && whole)
        return PARTIX_PUSH_ALONE;
    /* Releases [offer]: the partition, to other teams. */
    partix_fence(direct->job.scope);
    partix_store(&direct->offered[partition], state.round);
    if (!able)
        partix_leave(direct, state.round);
    return able ? PARTIX_PUSH : MPI_SUCCESS;
}

PARTIX_INLINE int partix_mark(const struct partix_view *view, int partition, enum partix_team team)
{
    if (!view)
        return MPI_ERR_REQUEST;
    uint64_t round = 0;
    int plan = MPI_SUCCESS;
    partix_team_sync(team);
    if (partix_leads(team))
        plan = partix_plan_mark(view, partition, partix_team_pieces(team), team != PARTIX_THREAD,
                                &round);
    plan = (int)partix_team_share(team, (uint64_t)plan);

    if (plan >= PARTIX_STAGE) {
        const struct partix_job *job =
            plan == PARTIX_STAGE ? &view->staging : &partix_counters_of(view)->direct.job;
        /* Above a warp's worth, a late block of an enqueued mark may be staging it too. */
        bool alone =
            plan == PARTIX_PUSH_ALONE ||
            (plan == PARTIX_STAGE && view->staging.pieces <= partix_team_pieces(PARTIX_WARP));
        while (partix_job_carry(job, partition, round, team, alone))
            continue;
        return MPI_SUCCESS;
    }
#ifndef __CUDA_ARCH__
    if (view->request && round)
        partix_cpu_marked(view->request, partition);
#endif
    return plan;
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
            /* Each releases [contribution], its writes, and the last acquires [contribution]. */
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
