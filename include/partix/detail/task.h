/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A task is a run of pieces of one partition that one team has claimed. Not a public API.
 *
 * A task is encoded in 32 bits, and is all that a call keeps in registers while the team copies;
 * everything else is loaded again afterwards. From high bits to low, task - PARTIX_FIRST_TASK holds
 * the partition, the first piece, and one bit that is set for the direct path's job.
 */
#ifndef PARTIX_DETAIL_TASK_H
#define PARTIX_DETAIL_TASK_H

#include <partix/detail/state.h>

/* The upper limit of job->partitions << partix_piece_bits(job), so that a task fits 32 bits. */
#define PARTIX_MAX_TASKS (1U << 30)

/* Copies a task's bytes. The copy is complete once the team has next synchronised. */
typedef void partix_copy_fn(const struct partix_view *view, uint32_t task, enum partix_team team);

PARTIX_INLINE bool partix_is_task(uint32_t verdict)
{
    return verdict >= PARTIX_FIRST_TASK;
}

/* The number of the highest bit that is set; there must be one. */
PARTIX_INLINE unsigned partix_highest_bit(uint32_t bits)
{
#ifdef PARTIX_HAS_PTX
    return 31 - (unsigned)__clz((int)bits);
#else
    return 31 - (unsigned)__builtin_clz(bits);
#endif
}

/* The number of bits that a task uses for its first piece. */
PARTIX_INLINE unsigned partix_piece_bits(const struct partix_job *job)
{
    return partix_highest_bit((uint32_t)job->pieces * 2 - 1);
}

PARTIX_INLINE const struct partix_job *partix_task_job(const struct partix_view *view,
                                                       uint32_t task)
{
    return partix_job_of(view, task % 2);
}

PARTIX_INLINE int partix_task_partition(const struct partix_job *job, uint32_t task)
{
    return (int)((task - PARTIX_FIRST_TASK) / 2 >> partix_piece_bits(job));
}

PARTIX_INLINE uint32_t partix_task_first_piece(const struct partix_job *job, uint32_t task)
{
    return (task - PARTIX_FIRST_TASK) / 2 & ~(~0U << partix_piece_bits(job));
}

/* The position of the task's first byte in the message. */
PARTIX_INLINE uint64_t partix_task_begin(const struct partix_job *job, uint32_t task)
{
    return (uint32_t)partix_task_partition(job, task) * job->unit +
           (uint64_t)partix_task_first_piece(job, task) * PARTIX_PIECE;
}

PARTIX_INLINE uint32_t partix_task_bytes(const struct partix_job *job, uint32_t task,
                                         enum partix_team team)
{
    uint32_t first = partix_task_first_piece(job, task), most = partix_team_pieces(team);
    return first + most < (uint32_t)job->pieces ? most * PARTIX_PIECE
                                                : (uint32_t)job->unit - first * PARTIX_PIECE;
}

PARTIX_INLINE uint32_t partix_task(const struct partix_job *job, bool direct, int partition,
                                   uint32_t first_piece)
{
    return PARTIX_FIRST_TASK + ((uint32_t)partition << partix_piece_bits(job) | first_piece) * 2 +
           direct;
}

/* The task's round, read from the claim counter. The result is valid until the next round starts,
 * which cannot happen before the task is counted as copied. */
PARTIX_INLINE uint64_t partix_task_round(const struct partix_view *view, uint32_t task)
{
    PARTIX_FORGET_VALUE(task);
    const struct partix_job *job = partix_task_job(view, task);
    return partix_load(&job->claimed[partix_task_partition(job, task)]) >> job->shift;
}

/* Claims the team's next pieces of a partition whose claim counter is already in this round.
 * Returns the task, or NOT_YET if no piece is left. */
PARTIX_INLINE uint32_t partix_claim_next(const struct partix_view *view, bool direct, int partition,
                                         enum partix_team team)
{
    const struct partix_job *job = partix_job_of(view, direct);
    /* Orders nothing: the caller has acquired the bytes. A delayed team may claim pieces of a later
     * round. Those are then ready to copy and nobody else will copy them, so this team must. */
    uint32_t claim_number =
        (uint32_t)partix_add(&job->claimed[partition], partix_team_pieces(team), job->scope);
    uint32_t first = claim_number & ~(~0U << job->shift);
    return first < (uint32_t)job->pieces ? partix_task(job, direct, partition, first)
                                         : (uint32_t)PARTIX_NOT_YET;
}

/* Claims pieces of a partition that is ready to copy in the state's round. Returns as
 * partix_claim_next does. With `alone`, the team has no competitor and takes the whole partition as
 * one task, so a plain store replaces the atomic updates. */
PARTIX_INLINE uint32_t partix_claim(const struct partix_view *view, struct partix_state state,
                                    int partition, enum partix_team team, bool alone)
{
    PARTIX_FORGET_VALUE(partition);
    const struct partix_job *job = partix_job_of(view, state.direct);
    uint64_t zero = state.round << job->shift;
    if (alone) {
        partix_store(&job->claimed[partition], zero + job->pieces);
        return partix_task(job, state.direct, partition, 0);
    }
    partix_raise(&job->claimed[partition], zero, job->scope);
    return partix_claim_next(view, state.direct, partition, team);
}

/* The team copies a task, and its leader counts the pieces as copied. */
PARTIX_INLINE void partix_run_task(const struct partix_view *view, uint32_t task,
                                   enum partix_team team, partix_copy_fn *copy)
{
    copy(view, task, team);
    partix_team_sync(team);
    if (!partix_leads(team))
        return;
    PARTIX_FORGET_VALUE(task);
    const struct partix_job *job = partix_task_job(view, task);
    uint32_t left = (uint32_t)job->pieces - partix_task_first_piece(job, task);
    partix_job_account(job, partix_task_partition(job, task),
                       left < partix_team_pieces(team) ? left : partix_team_pieces(team));
}

/* Whether the partition has pieces beyond this task. */
PARTIX_INLINE bool partix_task_has_more(const struct partix_view *view, uint32_t task,
                                        enum partix_team team)
{
    PARTIX_FORGET_VALUE(task);
    const struct partix_job *job = partix_task_job(view, task);
    return partix_task_first_piece(job, task) + partix_team_pieces(team) < (uint32_t)job->pieces;
}

/* Runs the task, then claims and runs more until the partition has no unclaimed pieces. Returns the
 * last task that it ran. */
PARTIX_INLINE uint32_t partix_copy_partition(const struct partix_view *view, uint32_t task,
                                             enum partix_team team, partix_copy_fn *copy)
{
    PARTIX_ROLLED
    for (uint32_t next = task; partix_is_task(next); next = partix_team_share(team, next)) {
        task = next;
        partix_run_task(view, task, team, copy);
        if (!partix_task_has_more(view, task, team))
            break;
        PARTIX_FORGET_VALUE(task);
        next = PARTIX_NOT_YET;
        if (partix_leads(team))
            next = partix_claim_next(
                view, task % 2, partix_task_partition(partix_task_job(view, task), task), team);
    }
    return task;
}

#endif
