/* SPDX-License-Identifier: BSD-3-Clause */
/* Start and Wait on the device. Not a public API. */
#ifndef PARTIX_ROUNDS_H
#define PARTIX_ROUNDS_H

#include <partix/arrival.h>

/* One of `count` teams that share a request's partitions. */
struct partix_worker {
    unsigned index, count;
    enum partix_team team;
};

/* Where a waiting worker looks for work. */
struct partix_cursor {
    int partition; /* -1 at first */
    bool open;     /* this pass has met a partition with unclaimed pieces */
};

/* A worker's share is every count-th partition. When all of it is claimed, the worker takes up its
 * neighbour's, since that one's block may not have been scheduled. */
PARTIX_INLINE void partix_step(struct partix_cursor *cursor, struct partix_worker worker,
                               int partitions)
{
    unsigned shares = worker.count < (unsigned)partitions ? worker.count : (unsigned)partitions;
    unsigned at = (unsigned)cursor->partition;
    if (cursor->partition >= 0 && at + shares < (unsigned)partitions) {
        cursor->partition = (int)(at + shares);
        return;
    }
    cursor->partition =
        (int)((cursor->partition < 0 ? worker.index : at % shares + !cursor->open) % shares);
    cursor->open = false;
}

/* Whether the leader can copy a partition of the job that `round` uses. */
PARTIX_INLINE uint64_t partix_find_work(const struct partix_view *view,
                                        const struct partix_direct *direct, int partition,
                                        uint64_t round)
{
    if (direct) {
        bool due = partix_direct_due(direct, partition, round) &&
                   (!view->sends || partix_grants(partix_load(direct->granted), round));
        return due ? partix_sight_of(PARTIX_CARRY_DIRECT, partition) : (uint64_t)PARTIX_NOT_YET;
    }
    /* Acquires [arrival]: the partition, in staging. */
    bool due = partix_job_open(&view->staging, partition, round) &&
               partix_reached(&view->flags[partition], round * 4 + PARTIX_IN_PLACE);
    return due ? partix_sight_of(PARTIX_CARRY_STAGED, partition) : (uint64_t)PARTIX_NOT_YET;
}

/* One look of a leader that waits for the end of a round. With none active, the round stays 0. */
PARTIX_INLINE uint64_t partix_look_round(const struct partix_view *view, struct partix_state *state,
                                         struct partix_worker worker, struct partix_cursor *cursor)
{
    const struct partix_direct *direct = partix_direct_in(view, *state);
    bool ungranted =
        direct && view->sends && cursor->open && partix_load(direct->granted) < state->round;
    if ((!state->round || ungranted || partix_now_and_then()) && !partix_update(view, state))
        return PARTIX_BROKEN;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no direct route is not a null view */
    if (state->failed || view->no_peer)
        return state->failed ? PARTIX_BROKEN : PARTIX_ARRIVED;
    uint64_t round = state->round;
    direct = partix_direct_in(view, *state);
    if (!direct && (view->sends || !view->copies)) {
        if (worker.index != 0) /* there is nothing to copy, so one poller is enough */
            return PARTIX_ARRIVED;
        uint64_t outcome = partix_load(&view->board->outcome);
        partix_note(view, outcome, state);
        if (state->failed || outcome / 4 < round)
            return PARTIX_NOT_YET;
        partix_acquired(&view->board->outcome); /* acquires [outcome]: the buffer */
        return PARTIX_ARRIVED;
    }
    const struct partix_job *job = direct ? &direct->job : &view->staging;
    if (partix_job_done(job, round))
        return PARTIX_ARRIVED;
    if (!direct) /* these looks are slow, so each also picks up what other callers have noted */
        *state = partix_known(view, round);
    partix_step(cursor, worker, job->partitions);
    cursor->open |= partix_job_open(job, cursor->partition, round);
    return partix_find_work(view, direct, cursor->partition, round);
}

/* Waits until the round is complete, and copies what nobody else has. False if the request has
 * failed or is inactive. The leader gets the state. */
PARTIX_INLINE bool partix_drain(const struct partix_view *view, struct partix_state *state,
                                struct partix_worker worker)
{
    if (partix_leads(worker.team))
        *state = partix_known(view, 0);
    for (struct partix_cursor cursor = {-1, false};;) {
        uint64_t sight = PARTIX_NOT_YET;
        while (partix_leads(worker.team) && sight == PARTIX_NOT_YET)
            sight = partix_look_round(view, state, worker, &cursor);
        sight = partix_team_share(worker.team, sight);
        if (sight == PARTIX_ARRIVED || sight == PARTIX_BROKEN)
            return sight == PARTIX_ARRIVED;
        while (partix_act(view, sight, state->round, worker.team))
            continue;
    }
}

/* Starts the state's round. A receive releases [started] and [grant]: its accesses to the buffer in
 * the last round, to the engine or on the direct route to the sender's kernel. */
PARTIX_INLINE void partix_begin_round(const struct partix_view *view, struct partix_state state)
{
    const struct partix_direct *direct = partix_direct_in(view, state);
    partix_store(&partix_counters_of(view)->owned, state.round);
    if (!view->sends) {
        partix_fence(direct ? direct->job.scope : PARTIX_SYSTEM);
        if (direct)
            partix_raise(direct->granted, state.round, direct->job.scope);
    }
    partix_store(&view->board->cached, state.round);
    partix_store(&view->board->started, state.round);
}

PARTIX_INLINE int partix_next_round(const struct partix_view *view, enum partix_team team)
{
    if (!view)
        return MPI_ERR_REQUEST;
#ifndef __CUDA_ARCH__
    if (view->request)
        return partix_cpu_next_round(view->request);
#endif
    partix_team_sync(team);
    struct partix_worker worker = {0, 1, team};
    struct partix_state state = {0, 0, false};
    if (!partix_drain(view, &state, worker))
        return partix_team_share(team, state.failed) ? MPI_ERR_OTHER
                                                     : partix_refuse(view, PARTIX_INACTIVE, 0);
    /* `finished` stays behind, so the engine never sees the request idle and never stops polling.
     */
    state.round++;
    if (partix_leads(team))
        partix_begin_round(view, state);
    partix_team_sync(team);
    return MPI_SUCCESS;
}

#endif
