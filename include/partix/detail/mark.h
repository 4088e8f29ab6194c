/* SPDX-License-Identifier: BSD-3-Clause */
/* Pready on a Prequest. Not a public API. */
#ifndef PARTIX_DETAIL_MARK_H
#define PARTIX_DETAIL_MARK_H

#include <partix/detail/copy.h>

/* Validates a mark and returns a verdict. Sets `state`, whose round is 0 if there is nothing to
 * mark. Sets `granted` to whether the receiver has started that round, for the direct path. */
PARTIX_INLINE uint32_t partix_check_mark(const struct partix_view *view, int partition,
                                         struct partix_state *state, bool *granted)
{
    struct partix_counters *counters = partix_counters_of(view);
    uint64_t recent = partix_load(&counters->recent), grant = partix_load(&counters->granted);
    bool no_peer = view->no_peer;
    uint32_t misuse = partix_check(view, true, partition);
    *state = partix_cached_state(view, 0);
    /* A round with MPI_PROC_NULL needs no marks, so it may end before the kernel begins. */
    if (misuse || no_peer) {
        state->round = 0;
        return misuse || !state->failed ? misuse : (uint32_t)PARTIX_REQUEST_FAILED;
    }

    /* If the partition is unmarked in round `recent`, that round cannot have completed, so there is
     * no need to ask the host. Marks by the host are not in `marked`, so the engine clears `recent`
     * after a round that had any. */
    if (!state->round && recent)
        *state =
            partix_cached_state(view, partix_load(&view->marked[partition]) < recent ? recent : 0);
    bool unknown = !state->round;
    if (unknown || (state->direct && grant < state->round)) {
        uint64_t active = partix_ask_host(view);
        if (unknown && active && PARTIX_HOST_OR_DEVICE(!view->request, true) &&
            partix_raise(&counters->recent, active, PARTIX_GPU) < active)
            partix_store(&view->control->cached, active);
        grant = partix_load(&counters->granted);
        *state = partix_cached_state(view, active);
    }
    *granted = partix_grants(grant, state->round);
    if (state->failed)
        return PARTIX_REQUEST_FAILED;
    return state->round ? (uint32_t)PARTIX_DONE : (uint32_t)PARTIX_INACTIVE;
}

/* Leaves the copy of an offered partition to the receiver's polling threads, or to a catch-up
 * kernel launched by either host. Releases [help]: the offer. */
PARTIX_INLINE void partix_request_catch_up(const struct partix_direct *direct, uint64_t round)
{
    partix_release(&direct->copy_status->help[0], round);
    partix_store(&direct->copy_status->help[1], round);
}

/* The copying that the caller must do after a mark. */
struct partix_plan {
    struct partix_state state; /* its round is 0 unless the partition was marked */
    bool copies;               /* the caller is to claim and copy the partition */
    bool alone;                /* no other team will claim from the partition */
};

/* Marks the partition, fills in `plan` and returns a verdict. If the caller will not copy, this
 * also passes the partition on to whoever will. `at_once` is the number of pieces that the caller
 * copies in one task. A caller that is not `willing` copies only a partition that fits in one
 * task. */
PARTIX_INLINE uint32_t partix_plan_mark(const struct partix_view *view, int partition,
                                        uint32_t at_once, bool willing, struct partix_plan *plan)
{
    struct partix_state state;
    bool granted = false;
    uint32_t verdict = partix_check_mark(view, partition, &state, &granted);
    if (verdict || !state.round)
        return verdict;

    uint32_t pieces = (uint32_t)view->staging.pieces;
    bool whole = pieces <= at_once, able = view->copies && (willing || whole);
    uint64_t last = partix_raise(&view->marked[partition], state.round, PARTIX_GPU);
    if (!state.direct && !able) {
        /* Releases [mark]: the partition. A duplicate mark would store the same value, so the store
         * need not wait for the check of `last`. */
        uint64_t kind = PARTIX_HOST_OR_DEVICE(view->request, false) ? PARTIX_BY_CPU
                        : view->copies                              ? PARTIX_IN_PLACE
                                                                    : PARTIX_READY;
        partix_release(&view->flags[partition], state.round * 4 + kind);
    }
    if (last >= state.round)
        return PARTIX_MARKED_TWICE;
    plan->state = state;
    if (!state.direct) {
        /* If the partition is larger than a warp's task, a delayed block of an enqueued mark may
         * claim some of its pieces. The fence releases [offer] to that block. */
        plan->copies = able;
        plan->alone = pieces <= partix_team_pieces(PARTIX_WARP);
        if (able && at_once && !plan->alone)
            partix_fence(PARTIX_GPU);
        return PARTIX_DONE;
    }

    plan->copies = able && granted;
    plan->alone = plan->copies && whole;
    if (!plan->alone) {
        const struct partix_direct *direct = partix_direct_of(view);
        /* Releases [offer]: the partition, to other teams. */
        partix_fence(direct->job.scope);
        partix_store(&direct->offered[partition], state.round);
        if (!plan->copies)
            partix_request_catch_up(direct, state.round);
    }
    return PARTIX_DONE;
}

/* Counts one of a partition's contributors. Returns DONE to the last, and NOT_YET to the others. */
PARTIX_INLINE uint32_t partix_count_contributor(const struct partix_view *view, int partition,
                                                int contributors)
{
    uint32_t misuse = partix_check(view, true, partition);
    if (misuse || contributors < 1)
        return misuse ? misuse : (uint32_t)PARTIX_BAD_ARGUMENT;
    /* Each releases [contribution], its writes, and the last acquires [contribution]. */
    uint64_t *count = &view->contributed[partition];
    partix_fence(PARTIX_GPU);
    if (partix_add(count, 1, PARTIX_GPU) + 1 < (uint64_t)contributors)
        return PARTIX_NOT_YET;
    partix_store(count, 0);
    return PARTIX_DONE;
}

/* The leader's share of partix_mark. Returns a verdict, which may be the team's first task. */
PARTIX_INLINE uint32_t partix_lead_mark(const struct partix_view *view, int partition,
                                        int contributors, enum partix_team team)
{
    PARTIX_FORGET_POINTER(view);
    PARTIX_FORGET_VALUE(partition);
    struct partix_plan plan = {{0, false, false}, false, false};
    uint32_t verdict = PARTIX_DONE;
    if (contributors != 1)
        verdict = partix_count_contributor(view, partition, contributors);
    if (verdict == PARTIX_DONE)
        verdict = partix_plan_mark(view, partition, partix_team_pieces(team), team != PARTIX_THREAD,
                                   &plan);
    if (partix_is_misuse(verdict))
        partix_record_misuse(view, verdict,
                             verdict == PARTIX_BAD_ARGUMENT ? contributors : partition);
#ifndef PARTIX_ON_DEVICE
    if (plan.state.round && view->request)
        partix_cpu_marked(view->request, partition);
#endif
    return plan.copies ? partix_claim(view, plan.state, partition, team, plan.alone) : verdict;
}

/* Every form of Pready and Pcontribute on one partition. The leader marks, and then the team copies
 * the payload if that is needed. Returns an MPI error class. */
PARTIX_INLINE int partix_mark(const struct partix_view *view, int partition, int contributors,
                              enum partix_team team, partix_copy_fn *copy)
{
    if (!view)
        return MPI_ERR_REQUEST;
    uint32_t verdict = PARTIX_DONE;
    partix_team_sync(team);
    if (partix_leads(team))
        verdict = partix_lead_mark(view, partition, contributors, team);
    verdict = partix_team_share(team, verdict);
    if (!partix_is_task(verdict))
        return partix_result(verdict);
    if (team == PARTIX_THREAD) /* a single thread claims only what fits in one task */
        partix_run_task(view, verdict, team, copy);
    else
        partix_copy_partition(view, verdict, team, copy);
    return MPI_SUCCESS;
}

PARTIX_INLINE int partix_mark_range(const struct partix_view *view, int low, int high)
{
    if (!view)
        return MPI_ERR_REQUEST;
    uint32_t misuse = low > high ? (uint32_t)PARTIX_BAD_ARGUMENT : partix_check(view, true, high);
    if (misuse) {
        partix_record_misuse(view, misuse, low > high ? low : high);
        return partix_result(misuse);
    }
    PARTIX_ROLLED
    for (int partition = low;; partition++) {
        PARTIX_FORGET_VALUE(partition);
        int error = partix_mark(view, partition, 1, PARTIX_THREAD, partix_copy_narrow);
        if (error != MPI_SUCCESS || partition == high)
            return error;
    }
}

PARTIX_INLINE int partix_mark_list(const struct partix_view *view, int length,
                                   const int partitions[])
{
    if (!view)
        return MPI_ERR_REQUEST;
    if (length < 0 || (length > 0 && !partitions)) {
        partix_record_misuse(view, PARTIX_BAD_ARGUMENT, length);
        return MPI_ERR_ARG;
    }
    int error = MPI_SUCCESS;
    PARTIX_ROLLED
    for (int i = 0; i < length && error == MPI_SUCCESS; i++)
        error = partix_mark(view, partitions[i], 1, PARTIX_THREAD, partix_copy_narrow);
    return error;
}

#endif
