/* SPDX-License-Identifier: BSD-3-Clause */
/* Parrived on a Prequest. Not a public API. */
#ifndef PARTIX_DETAIL_ARRIVAL_H
#define PARTIX_DETAIL_ARRIVAL_H

#include <partix/detail/copy.h>

/* The result of checking one partition for arrival. */
struct partix_poll_result {
    uint32_t verdict;
    int due; /* a partition of the round's job with pieces that the team can claim, or -1 */
};

PARTIX_INLINE struct partix_poll_result partix_poll_result_of(uint32_t verdict, int due)
{
    struct partix_poll_result sight = {verdict, due};
    return sight;
}

/* Whether a send partition is offered and has unclaimed pieces, and the route is not closed.
 * Acquires [offer]: the sender's bytes. */
PARTIX_INLINE bool partix_direct_due(const struct partix_direct *direct, int partition,
                                     uint64_t round)
{
    return partix_job_open(&direct->job, partition, round) &&
           partix_load(direct->granted) != PARTIX_CLOSED &&
           partix_reached(&direct->offered[partition], round);
}

/* Checks a partition on the direct path. A receive partition has arrived when each send partition
 * that overlaps it has been copied. */
PARTIX_INLINE struct partix_poll_result partix_poll_direct(const struct partix_view *view,
                                                           int partition, uint64_t round)
{
    const struct partix_direct *direct = partix_direct_of(view);
    uint32_t theirs = (uint32_t)direct->job.partitions, ours = (uint32_t)view->partitions;
    int sent = partition;
    /* The distance from the start of send partition `sent` to the end of the receive partition. The
     * unit is 1 / (ours * theirs) of the message, so a send partition is `ours` long and a receive
     * partition `theirs`. */
    uint32_t left = theirs;
    if (theirs != ours) {
        uint64_t position = (uint64_t)(uint32_t)partition * theirs;
        PARTIX_ROLLED
        for (sent = 0; position >= ours;)
            sent += (int)partix_reduce(&position, ours);
        left += (uint32_t)position;
    }
    uint32_t verdict = PARTIX_DONE;
    PARTIX_ROLLED
    for (;; sent++) {
        bool offered = partix_load(&direct->offered[sent]) >= round;
        if (!partix_job_copied(&direct->job, sent, round)) {
            if (offered && partix_direct_due(direct, sent, round))
                return partix_poll_result_of(PARTIX_NOT_YET, sent);
            verdict = PARTIX_NOT_YET;
        }
        if (left <= (uint32_t)view->partitions)
            return partix_poll_result_of(verdict, -1);
        left -= (uint32_t)view->partitions;
    }
}

/* Checks a partition that arrives through the host. A call that polls only once (`waits` is false)
 * loads the failure bit, and the round if unknown, together with the flag. It thus pays for one
 * PCIe round trip. */
PARTIX_INLINE struct partix_poll_result partix_poll_relay(const struct partix_view *view,
                                                          int partition, bool waits, uint64_t round)
{
    uint64_t outcome = waits ? 0 : partix_load(&view->control->outcome);
    if (!waits && !round)
        round = partix_load(&view->control->started);
    uint64_t flag = partix_load(&view->flags[partition]);
    bool open = view->copies && partix_job_open(&view->staging, partition, round);
    if (outcome & PARTIX_FAILED)
        return partix_poll_result_of(PARTIX_REQUEST_FAILED, -1);
    bool arrived = flag / 4 >= round;
    if (arrived) {
        partix_acquired(&view->flags[partition]); /* acquires [arrival]: the partition */
        if (flag % 4 != PARTIX_READY && open)
            return partix_poll_result_of(PARTIX_NOT_YET, partition);
        arrived = flag % 4 == PARTIX_READY || partix_job_copied(&view->staging, partition, round);
    }
#ifndef PARTIX_ON_DEVICE
    arrived = arrived || (view->request && partix_cpu_arrived(view->request, partition));
#endif
    return partix_poll_result_of(arrived ? PARTIX_DONE : PARTIX_NOT_YET, -1);
}

/* The leader checks a partition: once or, if `waits`, until it has a result or a task for its team.
 * `last` is the previous verdict, which may be the task that the team has just run. */
PARTIX_INLINE uint32_t partix_lead_receive(const struct partix_view *view, int partition,
                                           bool waits, uint32_t last, enum partix_team team)
{
    PARTIX_FORGET_POINTER(view);
    PARTIX_FORGET_VALUE(partition);
    bool no_peer = view->no_peer, needs_round = waits || view->copies;
    uint32_t misuse = partix_check(view, false, partition);
    struct partix_state state =
        partix_cached_state(view, partix_is_task(last) ? partix_task_round(view, last) : 0);
    if (misuse)
        partix_record_misuse(view, misuse, partition);
    if (misuse || no_peer)
        return misuse;
    if (partix_is_task(last) && !state.direct &&
        partix_job_copied(&view->staging, partition, state.round))
        return PARTIX_DONE;
    PARTIX_ROLLED
    for (;;) {
        if ((needs_round && !state.round) || partix_host_poll_due()) {
            state = partix_cached_state(view, partix_ask_host(view));
            if (!state.round && !state.failed) {
                partix_acquire(&view->control->finished); /* acquires [finished]: the buffer */
                return PARTIX_DONE;
            }
        }
        if (state.failed)
            return PARTIX_REQUEST_FAILED;
        struct partix_poll_result sight =
            state.direct ? partix_poll_direct(view, partition, state.round)
                         : partix_poll_relay(view, partition, waits, state.round);
        if (sight.due >= 0)
            sight.verdict = partix_claim(view, state, sight.due, team, false);
        if (!waits || sight.verdict != PARTIX_NOT_YET)
            return sight.verdict;
        /* Polls across PCIe are slow anyway, so also reload what other callers have recorded in the
         * counters. */
        if (!state.direct)
            state = partix_cached_state(view, state.round);
    }
}

/* Asks the receiver's host to launch a catch-up kernel, because a single thread copies a large
 * partition slowly. */
PARTIX_INLINE void partix_ask_for_catch_up(const struct partix_view *view, uint32_t task)
{
    partix_store(
        &(task % 2 ? partix_direct_of(view)->copy_status : &view->control->copy_status)->help[0],
        partix_task_round(view, task));
}

/* Every form of Parrived. The team copies pieces of the partition that nobody else has claimed.
 * Returns a verdict that is not a task. */
PARTIX_INLINE uint32_t partix_receive(const struct partix_view *view, int partition, bool waits,
                                      enum partix_team team)
{
    PARTIX_ROLLED
    for (uint32_t verdict = PARTIX_NOT_YET;;) {
        if (partix_leads(team))
            verdict = partix_lead_receive(view, partition, waits, verdict, team);
        verdict = partix_team_share(team, verdict);
        if (!partix_is_task(verdict))
            return verdict;
        partix_run_task(view, verdict, team, partix_copy_narrow);
        if (team == PARTIX_THREAD && partix_task_has_more(view, verdict, team)) {
            partix_ask_for_catch_up(view, verdict);
            if (!waits)
                return PARTIX_NOT_YET;
        }
    }
}

PARTIX_INLINE int partix_poll(const struct partix_view *view, int partition, int *flag,
                              enum partix_team team)
{
    *flag = 1;
    if (!view)
        return MPI_ERR_REQUEST;
    uint32_t verdict = partix_receive(view, partition, false, team);
    *flag = verdict != PARTIX_NOT_YET;
    return partix_result(verdict);
}

PARTIX_INLINE int partix_await(const struct partix_view *view, int partition, enum partix_team team)
{
    return view ? partix_result(partix_receive(view, partition, true, team)) : MPI_ERR_REQUEST;
}

#endif
