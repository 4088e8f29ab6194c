/* SPDX-License-Identifier: BSD-3-Clause */
/* Start and Wait on the device. Not a public API. */
#ifndef PARTIX_DETAIL_ROUNDS_H
#define PARTIX_DETAIL_ROUNDS_H

#include <partix/detail/arrival.h>

/* One of `count` teams that share a request's partitions. */
struct partix_worker {
    unsigned index, count;
    enum partix_team team;
};

/* A waiting worker's position in its scan for pieces to copy. */
struct partix_cursor {
    int partition; /* -1 at first */
    bool open;     /* this pass has met a partition with unclaimed pieces */
};

/* Advances the cursor. A worker's share is every count-th partition. Once its share is all claimed,
 * the worker moves to the next worker's, whose block may not have been scheduled. */
PARTIX_INLINE void partix_step(struct partix_cursor *cursor, struct partix_worker worker,
                               int partitions)
{
    unsigned shares = worker.count > 1 && worker.count > (unsigned)partitions ? (unsigned)partitions
                                                                              : worker.count;
    unsigned at = (unsigned)cursor->partition;
    if (cursor->partition >= 0 && at + shares < (unsigned)partitions) {
        cursor->partition = (int)(at + shares);
        return;
    }
    cursor->partition =
        (int)((cursor->partition < 0 ? worker.index : at % shares + !cursor->open) % shares);
    cursor->open = false;
}

/* Whether a partition of the current job has unclaimed pieces that may be copied now. */
PARTIX_INLINE bool partix_is_due(const struct partix_view *view, struct partix_state state,
                                 int partition)
{
    const struct partix_direct *direct = partix_direct_of(view);
    if (state.direct)
        return partix_direct_due(direct, partition, state.round) &&
               (!view->sends || partix_grants(partix_load(direct->granted), state.round));
    /* Acquires [arrival]: the partition, in staging. */
    return partix_job_open(&view->staging, partition, state.round) &&
           partix_reached(&view->flags[partition], state.round * 4 + PARTIX_IN_PLACE);
}

/* The values needed to start a round. They are loaded in the same batch as the word that signals
 * the end of the previous round. */
struct partix_start {
    struct partix_control_block *control;
    uint64_t *granted; /* NULL unless the start is on the direct path */
    enum partix_scope scope;
    bool sends;
};

PARTIX_INLINE struct partix_start partix_prepare_start(const struct partix_view *view, bool direct)
{
    struct partix_start start = {view->control, NULL, PARTIX_SYSTEM, view->sends};
    if (direct) {
        start.granted = partix_direct_of(view)->granted;
        start.scope = partix_direct_of(view)->job.scope;
    }
    return start;
}

/* Starts `round` from the device. A receive releases [started] and [grant]: its accesses to the
 * buffer in the previous round, to the engine or, on the direct path, to the sender's kernel. If
 * the device does not know of the direct path yet, the engine forwards the grant. */
PARTIX_INLINE void partix_begin_round(const struct partix_view *view, struct partix_start start,
                                      uint64_t round)
{
    partix_store(&partix_counters_of(view)->owned, round);
    if (!start.sends) {
        partix_fence(start.scope);
        if (start.granted)
            partix_raise(start.granted, round, start.scope);
    }
    partix_store(&start.control->cached, round);
    partix_store(&start.control->started, round);
}

/* Whether waiting teams have nothing to copy in this round, and only wait for the engine. */
PARTIX_INLINE bool partix_by_engine(const struct partix_view *view, struct partix_state state)
{
    bool sends = view->sends, copies = view->copies;
    return !state.direct && (sends || !copies);
}

/* Checks once whether a round is over: `state->round` or, if that is 0, the round that the device
 * has started. If it is over and `restarts` is set, starts the next round. Returns a verdict.
 *
 * When the round is over, this takes only two batches of loads. A restart does not advance
 * `finished`, so the engine never sees the request as idle and keeps polling it. */
PARTIX_INLINE uint32_t partix_try_round(const struct partix_view *view, struct partix_state *state,
                                        bool restarts)
{
    struct partix_counters *counters = partix_counters_of(view);
    const uint64_t *end = &view->control->outcome;
    bool no_peer = view->no_peer, same_abi = view->abi == PARTIX_DEVICE_ABI;
    bool sends = view->sends, copies = view->copies;
    uint64_t direct_done = partix_load(&counters->direct_done);
    *state = partix_cached_state(view, state->round);
    if (!same_abi || state->failed)
        return same_abi ? (uint32_t)PARTIX_REQUEST_FAILED : (uint32_t)PARTIX_WRONG_ABI;
    if (!state->round)
        return PARTIX_NOT_YET;

    if (!state->direct && (sends || !copies)) {
        uint64_t outcome = no_peer ? state->round * 4 : partix_load(end);
        struct partix_start start = partix_prepare_start(view, false);
        bool over = !(outcome & PARTIX_FAILED) && outcome / 4 >= state->round;
        if (outcome % 4)
            partix_record_outcome(view, outcome);
        if (!over)
            return PARTIX_NOT_YET;
        partix_acquired(&start.control->outcome); /* acquires [outcome]: the buffer */
        if (restarts)
            partix_begin_round(view, start, state->round + 1);
        return PARTIX_DONE;
    }
    const struct partix_job *job = partix_job_of(view, state->direct);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    end = state->direct ? (const uint64_t *)(uintptr_t)direct_done : &counters->done;
    struct partix_start start = partix_prepare_start(view, state->direct);
    if (!partix_job_done(job, end ? end : job->done, state->round))
        return PARTIX_NOT_YET;
    if (restarts)
        partix_begin_round(view, start, state->round + 1);
    return PARTIX_DONE;
}

/* The leader waits until the round is over or its team has something to copy. `last` is the
 * previous verdict, which may be the task that the team has just run. Sets `round` to the active
 * round, or to 0 if there is none. */
PARTIX_INLINE uint32_t partix_lead_drain(const struct partix_view *view, uint32_t last,
                                         struct partix_worker worker, bool restarts,
                                         uint64_t *round)
{
    PARTIX_FORGET_POINTER(view);
    PARTIX_FORGET_VALUE(last);
    struct partix_state state = {0, false, false};
    struct partix_cursor cursor = {-1, false};
    if (partix_is_task(last)) {
        state.round = partix_task_round(view, last);
        cursor.partition = partix_task_partition(partix_task_job(view, last), last);
        cursor.open = true;
    }
    uint32_t verdict;
    PARTIX_ROLLED
    while ((verdict = partix_try_round(view, &state, restarts)) == PARTIX_NOT_YET) {
        bool asks = !state.round || partix_host_poll_due();
        if (state.round && partix_by_engine(view, state)) {
            if (worker.index != 0) /* there is nothing to copy, so one poller is enough */
                break;
        } else if (state.round) {
            const struct partix_job *job = partix_job_of(view, state.direct);
            partix_step(&cursor, worker, job->partitions);
            cursor.open |= partix_job_open(job, cursor.partition, state.round);
            PARTIX_FORGET_VALUE(cursor.partition);
            if (partix_is_due(view, state, cursor.partition))
                verdict = partix_claim(view, state, cursor.partition, worker.team, false);
            if (partix_is_task(verdict))
                break;
            asks |= state.direct && view->sends && cursor.open &&
                    partix_load(partix_direct_of(view)->granted) < state.round;
        }
        if (asks && !(state.round = partix_ask_host(view))) {
            verdict = partix_cached_state(view, 0).failed ? (uint32_t)PARTIX_REQUEST_FAILED
                                                          : (uint32_t)PARTIX_INACTIVE;
            break;
        }
    }
    *round = state.round;
    return verdict;
}

/* Waits until the round is over, and meanwhile copies unclaimed pieces. Returns a verdict that is
 * not a task. Sets `round` in the leader only. */
PARTIX_INLINE uint32_t partix_drain(const struct partix_view *view, uint64_t *round,
                                    struct partix_worker worker, bool restarts,
                                    partix_copy_fn *copy)
{
    PARTIX_ROLLED
    for (uint32_t verdict = PARTIX_NOT_YET;;) {
        if (partix_leads(worker.team))
            verdict = partix_lead_drain(view, verdict, worker, restarts, round);
        verdict = partix_team_share(worker.team, verdict);
        if (!partix_is_task(verdict))
            return verdict;
        verdict = partix_copy_partition(view, verdict, worker.team, copy);
    }
}

PARTIX_INLINE int partix_next_round(const struct partix_view *view, enum partix_team team)
{
    if (!view)
        return MPI_ERR_REQUEST;
#ifndef PARTIX_ON_DEVICE
    if (view->abi == PARTIX_DEVICE_ABI && view->request)
        return partix_cpu_next_round(view->request);
#endif
    partix_team_sync(team);
    struct partix_worker worker = {0, 1, team};
    uint64_t round;
    uint32_t verdict = partix_drain(view, &round, worker, true, partix_copy_narrow);
    if (partix_is_misuse(verdict))
        partix_record_misuse(view, verdict, 0);
    return partix_result(verdict);
}

#endif
