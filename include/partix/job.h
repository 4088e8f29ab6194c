/* SPDX-License-Identifier: BSD-3-Clause */
/* A payload that teams of GPU threads copy, each piece exactly once a round. Not a public API. */
#ifndef PARTIX_JOB_H
#define PARTIX_JOB_H

#include <partix/atomics.h>
#include <partix/team.h>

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

/* Acquires [job]: all the bytes. */
PARTIX_INLINE bool partix_job_done(const struct partix_job *job, uint64_t round)
{
    return partix_reached(job->done, (round << job->shift) + (uint64_t)job->partitions);
}

PARTIX_INLINE bool partix_job_open(const struct partix_job *job, int partition, uint64_t round)
{
    return partix_load(&job->claimed[partition]) < (round << job->shift) + job->pieces;
}

PARTIX_INLINE uint64_t partix_team_pieces(enum partix_team team)
{
    return team == PARTIX_BLOCK ? 32 : team == PARTIX_WARP ? 4 : 1;
}

/* Releases [pieces] that the leader's team has copied. The last team acquires [pieces] of all. */
PARTIX_INLINE void partix_job_account(const struct partix_job *job, int partition, uint64_t round,
                                      uint64_t pieces)
{
    uint64_t zero = round << job->shift;
    if (!job->flags || pieces != job->pieces) /* else the flag's release is all that is needed */
        partix_fence(job->scope);
    if (pieces == job->pieces) {
        partix_store(&job->copied[partition], zero + pieces);
    } else {
        partix_raise(&job->copied[partition], zero, job->scope);
        if (partix_add(&job->copied[partition], pieces, job->scope) + pieces != zero + job->pieces)
            return;
        partix_fence(job->scope); /* passes on the other teams' pieces */
    }
    if (job->flags) {
        /* Releases [mark]: the partition, in staging. */
        partix_release(&job->flags[partition], round * 4 + PARTIX_READY);
        return;
    }
    uint64_t *report = &job->reports[round % PARTIX_REPORTS],
             all = zero + (uint64_t)job->partitions;
    /* Releases [job] by the fence above. The last team acquires [job] and releases [report]. */
    partix_raise(job->done, zero, job->scope);
    if (partix_add(job->done, 1, job->scope) + 1 == all)
        partix_release(report, round);
}

/* Claims and copies one team's worth of a partition whose bytes may move in `round`, which only
 * the leader needs to know. Returns whether unclaimed pieces were left. A team that is `alone` with
 * a partition which it can take whole needs no ticket. */
PARTIX_INLINE bool partix_job_carry(const struct partix_job *job, int partition, uint64_t round,
                                    enum partix_team team, bool alone)
{
    uint64_t wanted = partix_team_pieces(team), first = 0;
    if (alone && partix_leads(team)) {
        partix_store(&job->claimed[partition], (round << job->shift) + job->pieces);
    } else if (!alone) {
        uint64_t ticket = 0;
        if (partix_leads(team)) {
            partix_raise(&job->claimed[partition], round << job->shift, job->scope);
            /* Orders nothing: the caller has acquired the bytes. */
            ticket = partix_add(&job->claimed[partition], wanted, job->scope);
        }
        /* A late sweep can draw a ticket of a later round. That piece is then due, and its to do.
         */
        ticket = partix_team_share(team, ticket);
        round = ticket >> job->shift;
        first = ticket - (round << job->shift);
        if (first >= job->pieces)
            return false;
    }
    bool more = first + wanted < job->pieces;
    uint64_t begin = (uint64_t)partition * job->unit;
    partix_copy(&job->to, &job->from, begin + first * PARTIX_PIECE,
                begin + (more ? (first + wanted) * PARTIX_PIECE : job->unit), team);
    partix_team_sync(team);
    if (partix_leads(team))
        partix_job_account(job, partition, round, more ? wanted : job->pieces - first);
    return more;
}

#endif
