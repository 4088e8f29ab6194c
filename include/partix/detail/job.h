/* SPDX-License-Identifier: BSD-3-Clause */
/* A payload that teams of GPU threads copy, each piece exactly once a round. Not a public API. */
#ifndef PARTIX_DETAIL_JOB_H
#define PARTIX_DETAIL_JOB_H

#include <partix/detail/atomics.h>
#include <partix/detail/layout.h>
#include <partix/detail/team.h>

enum {
    PARTIX_PIECE = 4096, /* bytes; also the most that one thread copies in one call */
    PARTIX_REPORTS = 4,
    PARTIX_OVERSHOOT = 1 << 21 /* more than all resident threads can claim past the last piece */
};

/* A flag holds round * 4 + one of these. */
enum partix_flag {
    PARTIX_READY = 1, /* the bytes are where the flag's reader wants them */
    PARTIX_IN_PLACE,  /* send: still in device memory; receive: still in staging */
    PARTIX_BY_CPU     /* send: marked on the host, so also still in the user's buffer */
};

/* The counters are in device memory and only grow. Each holds round << shift | count; the first
 * update of a round raises it to that round's zero, so nothing is ever reset. */
struct partix_job {
    struct partix_buffer to, from;
    uint64_t unit;              /* bytes of a partition */
    uint64_t pieces;            /* of a partition; at least 1 */
    uint64_t *claimed, *copied; /* pieces, per partition */
    uint64_t *done;             /* partitions */
    uint64_t *flags;            /* host memory or null: turn READY as partitions are copied */
    uint64_t *reports; /* host memory: the round, once all is copied. A ring, so that the report of
                          a slow team cannot overwrite the next round's. */
    int partitions;
    unsigned shift;
    enum partix_scope scope;
};

/* The engine refuses later rounds. The margin is for kernels that run ahead of it. */
PARTIX_INLINE uint64_t partix_job_last_round(const struct partix_job *job)
{
    return (UINT64_MAX >> job->shift) / 16 * 15;
}

/* Acquires [pieces]: the partition's bytes. */
PARTIX_INLINE bool partix_job_copied(const struct partix_job *job, int partition, uint64_t round)
{
    return partix_reached(&job->copied[partition], (round << job->shift) + job->pieces);
}

/* Acquires [job]: all the bytes. `done` equals the job's; a caller that has it saves a load. */
PARTIX_INLINE bool partix_job_done(const struct partix_job *job, const uint64_t *done,
                                   uint64_t round)
{
    return partix_reached(done, (round << job->shift) + (uint64_t)job->partitions);
}

PARTIX_INLINE bool partix_job_open(const struct partix_job *job, int partition, uint64_t round)
{
    return partix_load(&job->claimed[partition]) < (round << job->shift) + job->pieces;
}

/* The pieces that a team claims at once. */
PARTIX_INLINE uint32_t partix_team_pieces(enum partix_team team)
{
    return team == PARTIX_BLOCK ? 32 : team == PARTIX_WARP ? 4 : 1;
}

/* Releases [pieces] that the leader's team has claimed and copied. The last team acquires [pieces]
 * of all. The round is that of the claim: no later one is claimed before this one is complete. */
PARTIX_INLINE void partix_job_account(const struct partix_job *job, int partition, uint32_t pieces)
{
    uint64_t zero = partix_load(&job->claimed[partition]);
    bool whole = pieces == (uint32_t)job->pieces;
    if (!job->flags || !whole) /* else the flag's release is all that is needed */
        partix_fence(job->scope);
    zero = zero >> job->shift << job->shift;
    PARTIX_FORGET_VALUE(partition);
    uint64_t *copied = &job->copied[partition];
    if (whole) {
        partix_store(copied, zero + pieces);
    } else {
        partix_raise(copied, zero, job->scope);
        if ((uint32_t)(partix_add(copied, pieces, job->scope) - zero) + pieces !=
            (uint32_t)job->pieces)
            return;
        partix_fence(job->scope); /* passes on the other teams' pieces */
    }
    PARTIX_FORGET_VALUE(partition);
    if (job->flags) {
        /* Releases [mark]: the partition, in staging. */
        partix_release(&job->flags[partition], (zero >> job->shift) * 4 + PARTIX_READY);
        return;
    }
    /* Releases [job] by the fence above. The last team acquires [job] and releases [report]. */
    partix_raise(job->done, zero, job->scope);
    if ((uint32_t)(partix_add(job->done, 1, job->scope) - zero) + 1 == (uint32_t)job->partitions) {
        uint64_t round = zero >> job->shift;
        partix_release(&job->reports[round % PARTIX_REPORTS], round);
    }
}

#endif
