/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Teams: the thread, warp or block that makes one call together. Not a public API.
 *
 * Nothing here uses CUDA shared memory, because the user's kernel may need all of it.
 */
#ifndef PARTIX_DETAIL_TEAM_H
#define PARTIX_DETAIL_TEAM_H

#include <partix/detail/compiler.h>

/* On the host every team is one thread. Only a team's leader, its thread of rank 0, accesses flags
 * and counters. */
enum partix_team { PARTIX_THREAD, PARTIX_WARP, PARTIX_BLOCK };

#ifdef PARTIX_ON_DEVICE
/* The rank and the size are volatile PTX, so that the compiler computes them again at each use and
 * keeps neither in a register. */
PARTIX_INLINE unsigned partix_block_rank(void)
{
#ifdef PARTIX_HAS_PTX
    unsigned rank;
    asm volatile("{ .reg .u32 size, index; mov.u32 %0, %%tid.z;"
                 "mov.u32 size, %%ntid.y; mov.u32 index, %%tid.y; mad.lo.u32 %0, %0, size, index;"
                 "mov.u32 size, %%ntid.x; mov.u32 index, %%tid.x; mad.lo.u32 %0, %0, size, index; }"
                 : "=r"(rank));
    return rank;
#else
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
#endif
}

PARTIX_INLINE unsigned partix_block_size(void)
{
#ifdef PARTIX_HAS_PTX
    unsigned threads;
    asm volatile("{ .reg .u32 size; mov.u32 %0, %%ntid.x;"
                 "mov.u32 size, %%ntid.y; mul.lo.u32 %0, %0, size;"
                 "mov.u32 size, %%ntid.z; mul.lo.u32 %0, %0, size; }"
                 : "=r"(threads));
    return threads;
#else
    return blockDim.x * blockDim.y * blockDim.z;
#endif
}

PARTIX_INLINE unsigned partix_team_rank(enum partix_team team)
{
    return team == PARTIX_THREAD ? 0 : partix_block_rank() & (team == PARTIX_WARP ? 31 : ~0U);
}

PARTIX_INLINE unsigned partix_team_size(enum partix_team team)
{
    if (team == PARTIX_WARP) /* a block's last warp may be short */
        return min(32U, partix_block_size() - (partix_block_rank() & ~31U));
    return team == PARTIX_BLOCK ? partix_block_size() : 1;
}

PARTIX_INLINE unsigned partix_warp_mask(void)
{
    return ~0U >> (32 - partix_team_size(PARTIX_WARP));
}

PARTIX_INLINE void partix_team_sync(enum partix_team team)
{
    if (team == PARTIX_WARP)
        __syncwarp(partix_warp_mask());
    else if (team == PARTIX_BLOCK)
        __syncthreads();
}

/* A bit for each thread of the caller's warp, set where `vote` is true. */
PARTIX_INLINE uint32_t partix_warp_ballot(bool vote)
{
    return __ballot_sync(partix_warp_mask(), vote);
}

/* Gives every thread the leader's value. It orders no memory accesses.
 *
 * A block passes the value through __syncthreads_count, four bits at a time. In the leader's warp,
 * the number of threads that vote true is the value of those bits, plus 16 if higher bits
 * follow. */
PARTIX_INLINE uint32_t partix_team_broadcast(enum partix_team team, uint32_t value)
{
    if (team == PARTIX_THREAD)
        return value;
    value = (uint32_t)__shfl_sync(partix_warp_mask(), value, 0);
    if (team == PARTIX_WARP || partix_block_size() <= 32)
        return value;
    uint32_t received = 0, votes = 16;
    PARTIX_ROLLED
    for (uint32_t weight = 1; votes >= 16; weight *= 16, value /= 16) {
        votes = (uint32_t)__syncthreads_count(partix_block_rank() < value % 16 + (value > 15) * 16);
        received += votes % 16 * weight;
    }
    return received;
}
#else
PARTIX_INLINE unsigned partix_team_rank(enum partix_team team)
{
    (void)team;
    return 0;
}

PARTIX_INLINE unsigned partix_team_size(enum partix_team team)
{
    (void)team;
    return 1;
}

PARTIX_INLINE void partix_team_sync(enum partix_team team)
{
    (void)team;
}

PARTIX_INLINE uint32_t partix_warp_ballot(bool vote)
{
    return vote;
}

PARTIX_INLINE uint32_t partix_team_broadcast(enum partix_team team, uint32_t value)
{
    (void)team;
    return value;
}
#endif

PARTIX_INLINE bool partix_leads(enum partix_team team)
{
    return partix_team_rank(team) == 0;
}

/* Gives every thread the leader's value, and orders what follows after the leader's acquires. */
PARTIX_INLINE uint32_t partix_team_share(enum partix_team team, uint32_t value)
{
    partix_team_sync(team);
    return partix_team_broadcast(team, value);
}

#endif
