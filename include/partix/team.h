/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads that make one call together, and how they copy. Not a public API. */
#ifndef PARTIX_TEAM_H
#define PARTIX_TEAM_H

#include <partix/layout.h>

/* On the host every team is one thread. Only a team's leader touches flags and counters. */
enum partix_team { PARTIX_THREAD, PARTIX_WARP, PARTIX_BLOCK };

#ifdef __CUDA_ARCH__
static inline __device__ unsigned partix_block_rank(void)
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

PARTIX_INLINE unsigned partix_team_rank(enum partix_team team)
{
    return team == PARTIX_THREAD ? 0 : partix_block_rank() & (team == PARTIX_WARP ? 31 : ~0U);
}

PARTIX_INLINE unsigned partix_team_size(enum partix_team team)
{
    unsigned block = blockDim.x * blockDim.y * blockDim.z;
    if (team == PARTIX_WARP) /* a block's last warp may be short */
        return min(32U, block - (partix_block_rank() & ~31U));
    return team == PARTIX_BLOCK ? block : 1;
}

static inline __device__ unsigned partix_warp_mask(void)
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

/* Gives everyone the leader's value, and orders what follows after the leader's acquires. */
PARTIX_INLINE uint64_t partix_team_share(enum partix_team team, uint64_t value)
{
    if (team == PARTIX_WARP) {
        __syncwarp(partix_warp_mask());
        return __shfl_sync(partix_warp_mask(), value, 0);
    }
    if (team == PARTIX_BLOCK) {
        __shared__ uint64_t shared;
        __syncthreads();
        if (partix_block_rank() == 0)
            shared = value;
        __syncthreads();
        return shared;
    }
    return value;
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

PARTIX_INLINE uint64_t partix_team_share(enum partix_team team, uint64_t value)
{
    (void)team;
    return value;
}
#endif

PARTIX_INLINE bool partix_leads(enum partix_team team)
{
    return partix_team_rank(team) == 0;
}

/* Loads that a thread issues before its first store, since each waits a full memory latency.
 * More would cost the user's kernel registers. */
enum { PARTIX_VECTORS = 4, PARTIX_GRAINS = 2 };

/* Bytes that are copied with 32-bit indices, which save registers. */
enum { PARTIX_STRETCH = 1 << 30 };

struct __attribute__((aligned(16), may_alias)) partix_vector {
    uint64_t low, high;
};

PARTIX_INLINE void partix_copy_vectors(struct partix_vector *to, const struct partix_vector *from,
                                       uint32_t count, enum partix_team team)
{
    uint32_t size = partix_team_size(team), at = partix_team_rank(team);
    PARTIX_ROLLED
    for (; at < count; at += PARTIX_VECTORS * size) {
        struct partix_vector held[PARTIX_VECTORS];
        for (uint32_t i = 0; i < PARTIX_VECTORS; i++)
            held[i] = from[at + i * size < count ? at + i * size : at];
        for (uint32_t i = 0; i < PARTIX_VECTORS; i++)
            if (at + i * size < count)
                to[at + i * size] = held[i];
    }
}

PARTIX_INLINE char *partix_address(struct partix_buffer buffer, uint64_t position)
{
    return buffer.base + (buffer.layout ? partix_layout_locate(buffer.layout, position).offset
                                        : (int64_t)position);
}

PARTIX_INLINE uint64_t partix_read_grain(const void *from, unsigned grain)
{
    if (grain == 8)
        return *(const uint64_t *)from;
    return grain == 4 ? *(const uint32_t *)from : *(const uint8_t *)from;
}

PARTIX_INLINE void partix_write_grain(void *to, uint64_t value, unsigned grain)
{
    if (grain == 8)
        *(uint64_t *)to = value;
    else if (grain == 4)
        *(uint32_t *)to = (uint32_t)value;
    else
        *(uint8_t *)to = (uint8_t)value;
}

/* Neighbouring threads take neighbouring grains, and each finds its own through the layouts. */
PARTIX_INLINE void partix_copy_grains(const struct partix_buffer *to,
                                      const struct partix_buffer *from, uint64_t begin,
                                      uint32_t bytes, enum partix_team team)
{
    uint32_t bits = bytes | (uint32_t)(begin | (uintptr_t)to->base | (uintptr_t)from->base |
                                       (to->layout ? to->layout->grain : 0) |
                                       (from->layout ? from->layout->grain : 0));
    uint32_t grain = bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
    uint32_t step = partix_team_size(team) * grain;
    PARTIX_ROLLED
    for (uint32_t at = partix_team_rank(team) * grain; at < bytes; at += PARTIX_GRAINS * step) {
        uint64_t held[PARTIX_GRAINS] = {0};
        for (uint32_t i = 0; i < PARTIX_GRAINS; i++)
            if (at + i * step < bytes)
                held[i] = partix_read_grain(partix_address(*from, begin + at + i * step), grain);
        for (uint32_t i = 0; i < PARTIX_GRAINS; i++)
            if (at + i * step < bytes)
                partix_write_grain(partix_address(*to, begin + at + i * step), held[i], grain);
    }
}

/* Copies positions [begin, end) of the message. The team has finished when it next synchronises. */
PARTIX_INLINE void partix_copy(const struct partix_buffer *to, const struct partix_buffer *from,
                               uint64_t begin, uint64_t end, enum partix_team team)
{
    bool alike =
        !to->layout && !from->layout && ((uintptr_t)to->base ^ (uintptr_t)from->base) % 16 == 0;
    PARTIX_ROLLED
    while (begin < end) {
        uint32_t bytes =
            end - begin < PARTIX_STRETCH ? (uint32_t)(end - begin) : (uint32_t)PARTIX_STRETCH;
        uint32_t head = (uint32_t)(0 - (uintptr_t)to->base - begin) % 16;
        if (alike && bytes >= 16 && head == 0) {
            bytes -= bytes % 16;
            partix_copy_vectors((struct partix_vector *)(void *)(to->base + begin),
                                (const struct partix_vector *)(const void *)(from->base + begin),
                                bytes / 16, team);
        } else {
            bytes = alike && bytes >= 32 ? head : bytes;
            partix_copy_grains(to, from, begin, bytes, team);
        }
        begin += bytes;
    }
}

#endif
