/* SPDX-License-Identifier: BSD-3-Clause */
/* A job is the copy of a payload by teams of GPU threads. Each partition is divided into pieces,
 * and each piece is claimed and copied exactly once per round. Not a public API. */
#ifndef PARTIX_DETAIL_JOB_H
#define PARTIX_DETAIL_JOB_H

#include <partix/detail/atomics.h>
#include <partix/detail/layout.h>
#include <partix/detail/team.h>

enum {
    PARTIX_PIECE = 4096,       /* bytes; also the most that one thread copies in one call */
    PARTIX_REPORTS = 4,        /* entries in the ring `reports` */
    PARTIX_OVERSHOOT = 1 << 21 /* bounds how far racing claims can count past the last piece */
};

/* A flag holds round * 4 + one of these. */
enum partix_flag {
    PARTIX_READY = 1, /* send: the host can read the bytes; receive: they are in the buffer */
    PARTIX_IN_PLACE,  /* send: still in device memory; receive: still in staging */
    PARTIX_BY_CPU     /* send: marked on the host, so also still in the user's buffer */
};

/* The job's counters (`claimed`, `copied`, `done`) are in device memory and only grow. Each holds
 * round << shift | count. The first update in a round raises the counter to round << shift, so
 * nothing is ever reset. */
struct partix_job {
    struct partix_buffer to, from;
    uint64_t unit;              /* bytes of a partition */
    uint64_t pieces;            /* pieces of a partition; at least 1 */
    uint64_t *claimed, *copied; /* per partition: counts of pieces */
    uint64_t *done;             /* count of partitions that are completely copied */
    uint64_t *flags;            /* host memory or null: set to READY as partitions are copied */
    uint64_t *reports; /* host memory: set to the round when all is copied. A ring, so that a slow
                          team's report cannot overwrite the next round's. */
    int partitions;
    unsigned shift;
    enum partix_scope scope; /* of the counters' updates and fences */
};

/* The last round that the counters can represent, less a margin for kernels that run ahead of the
 * engine. The engine fails a request that goes beyond it. */
PARTIX_INLINE uint64_t partix_job_last_round(const struct partix_job *job)
{
    return (UINT64_MAX >> job->shift) / 16 * 15;
}

/* Whether the partition is completely copied in `round`. Acquires [pieces]: its bytes. */
PARTIX_INLINE bool partix_job_copied(const struct partix_job *job, int partition, uint64_t round)
{
    return partix_reached(&job->copied[partition], (round << job->shift) + job->pieces);
}

/* Whether all partitions are copied in `round`. Acquires [job]: all the bytes. `done` must equal
 * job->done; passing it saves a load for a caller that already has it. */
PARTIX_INLINE bool partix_job_done(const struct partix_job *job, const uint64_t *done,
                                   uint64_t round)
{
    return partix_reached(done, (round << job->shift) + (uint64_t)job->partitions);
}

/* Whether the partition has unclaimed pieces in `round`. */
PARTIX_INLINE bool partix_job_open(const struct partix_job *job, int partition, uint64_t round)
{
    return partix_load(&job->claimed[partition]) < (round << job->shift) + job->pieces;
}

/* The number of pieces that a team claims at once. */
PARTIX_INLINE uint32_t partix_team_pieces(enum partix_team team)
{
    return team == PARTIX_BLOCK ? 32 : team == PARTIX_WARP ? 4 : 1;
}

/* Counts pieces as copied; the team's leader calls it. Releases [pieces] that the team has copied.
 * The last team of a partition acquires [pieces] of all the others. The round is read from
 * `claimed`, which is safe because no later round is claimed before this one is complete. */
PARTIX_INLINE void partix_job_account(const struct partix_job *job, int partition, uint32_t pieces)
{
    uint64_t zero = partix_load(&job->claimed[partition]);
    bool whole = pieces == (uint32_t)job->pieces;
    if (!job->flags || !whole) /* otherwise the flag's release below is enough */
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
        partix_fence(job->scope); /* publishes the other teams' pieces too */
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
