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
                   (!view->sends || partix_granted(direct, round));
        return due ? partix_sight_of(PARTIX_CARRY_DIRECT, partition) : (uint64_t)PARTIX_NOT_YET;
    }
    bool due = partix_job_open(&view->staging, partition, round) &&
               partix_acquire(&view->flags[partition]) == round * 4 + PARTIX_IN_PLACE;
    return due ? partix_sight_of(PARTIX_CARRY_STAGED, partition) : (uint64_t)PARTIX_NOT_YET;
}

/* One look of a leader that waits for the end of a round. */
PARTIX_INLINE uint64_t partix_look_round(const struct partix_view *view, uint64_t round,
                                         struct partix_worker worker, struct partix_cursor *cursor)
{
    if (partix_failed(view))
        return PARTIX_BROKEN;
    const struct partix_direct *direct = partix_direct_in(view, round);
    if (!direct && (view->sends || !view->copies)) {
        /* Pairs with the engine's release, after its last access to the buffer. */
        uint64_t outcome = partix_acquire(&view->board->outcome);
        partix_note(view, outcome);
        return outcome / 4 >= round && !(outcome & PARTIX_FAILED) ? PARTIX_ARRIVED : PARTIX_NOT_YET;
    }
    const struct partix_job *job = direct ? &direct->job : &view->staging;
    if (partix_job_done(job, round))
        return PARTIX_ARRIVED;
    partix_step(cursor, worker, job->partitions);
    cursor->open |= partix_job_open(job, cursor->partition, round);
    uint64_t sight = partix_find_work(view, direct, cursor->partition, round);
    if (sight == PARTIX_NOT_YET && ((!direct && cursor->open) || partix_now_and_then()))
        partix_note(view, partix_load(&view->board->outcome));
    return sight;
}

/* Waits until the leader's `round` is complete, and copies what nobody else has. False if the
 * request failed. */
PARTIX_INLINE bool partix_drain(const struct partix_view *view, uint64_t round,
                                struct partix_worker worker)
{
    for (struct partix_cursor cursor = {-1, false}; !view->no_peer;) {
        uint64_t sight = PARTIX_NOT_YET;
        while (partix_leads(worker.team) && sight == PARTIX_NOT_YET)
            sight = partix_look_round(view, round, worker, &cursor);
        sight = partix_team_share(worker.team, sight);
        if (sight == PARTIX_ARRIVED || sight == PARTIX_BROKEN)
            return sight == PARTIX_ARRIVED;
        while (partix_act(view, sight, round, worker.team))
            continue;
    }
    return true;
}

/* The fence releases this side's accesses to the buffer in the last round to whoever writes it
 * next: the engine, or on the direct route the sender's kernel. */
PARTIX_INLINE void partix_begin_round(const struct partix_view *view, uint64_t round)
{
    const struct partix_direct *direct = partix_direct_in(view, round);
    partix_store(&view->counters->owned, round);
    if (!view->sends) {
        partix_fence(direct ? direct->job.scope : PARTIX_SYSTEM);
        if (direct)
            partix_raise(direct->granted, round, direct->job.scope);
    }
    partix_store(&view->board->cached, round);
    partix_store(&view->board->started, round);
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
    uint64_t round = partix_team_share(team, partix_leads(team) ? partix_active_round(view) : 0);
    if (!round)
        return partix_refuse(view, PARTIX_INACTIVE, 0);
    struct partix_worker worker = {0, 1, team};
    if (!partix_drain(view, round, worker))
        return MPI_ERR_OTHER;
    /* `finished` stays behind, so the engine never sees the request idle and never stops polling.
     */
    if (partix_leads(team))
        partix_begin_round(view, round + 1);
    partix_team_sync(team);
    return MPI_SUCCESS;
}

#endif
