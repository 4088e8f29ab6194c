/* SPDX-License-Identifier: BSD-3-Clause */
/* The copy routine of the library's own kernels. Unlike partix/detail/copy.h, it can spend
 * registers to keep more bytes in flight. */
#ifndef PARTIX_CUDA_COPY_H
#define PARTIX_CUDA_COPY_H

#include <partix/detail/copy.h>

/* Loads that a thread issues before its first store, since each waits a full memory latency. */
enum { COPY_VECTORS = 4, COPY_GRAINS = 2 };

PARTIX_INLINE void copy_vectors(struct partix_vector *to, const struct partix_vector *from,
                                uint32_t count, enum partix_team team)
{
    uint32_t size = partix_team_size(team), at = partix_team_rank(team);
    PARTIX_ROLLED
    for (; at < count; at += COPY_VECTORS * size) {
        struct partix_vector held[COPY_VECTORS];
        for (uint32_t i = 0; i < COPY_VECTORS; i++)
            held[i] = from[at + i * size < count ? at + i * size : at];
        for (uint32_t i = 0; i < COPY_VECTORS; i++)
            if (at + i * size < count)
                to[at + i * size] = held[i];
    }
}

PARTIX_INLINE char *address_in(const struct partix_buffer *buffer, uint64_t position)
{
    return buffer->base + (buffer->layout ? partix_layout_locate(buffer->layout, position).offset
                                          : (int64_t)position);
}

/* Adjacent threads take adjacent grains, and each looks up its own addresses in the layouts. */
PARTIX_INLINE void copy_grains(const struct partix_buffer *to, const struct partix_buffer *from,
                               uint64_t begin, uint32_t bytes, enum partix_team team)
{
    uint32_t grain =
        partix_grain(bytes | (uint32_t)begin | partix_alignment(to) | partix_alignment(from));
    uint32_t step = partix_team_size(team) * grain;
    PARTIX_ROLLED
    for (uint32_t at = partix_team_rank(team) * grain; at < bytes; at += COPY_GRAINS * step) {
        uint64_t held[COPY_GRAINS] = {0};
        for (uint32_t i = 0; i < COPY_GRAINS; i++)
            if (at + i * step < bytes)
                held[i] = partix_read_grain(address_in(from, begin + at + i * step), grain);
        for (uint32_t i = 0; i < COPY_GRAINS; i++)
            if (at + i * step < bytes)
                partix_write_grain(address_in(to, begin + at + i * step), held[i], grain);
    }
}

/* Copies `bytes` of the message from position `begin`. The copy is complete once the team has next
 * synchronised. */
PARTIX_INLINE void copy_bytes(const struct partix_buffer *to, const struct partix_buffer *from,
                              uint64_t begin, uint32_t bytes, enum partix_team team)
{
    bool alike =
        !to->layout && !from->layout && ((uintptr_t)to->base ^ (uintptr_t)from->base) % 16 == 0;
    PARTIX_ROLLED
    for (uint32_t part; bytes > 0; begin += part, bytes -= part) {
        uint32_t head = (uint32_t)(0 - (uintptr_t)to->base - begin) % 16;
        if (alike && bytes >= 16 && head == 0) {
            part = bytes - bytes % 16;
            copy_vectors((struct partix_vector *)(void *)(to->base + begin),
                         (const struct partix_vector *)(const void *)(from->base + begin),
                         part / 16, team);
        } else {
            part = alike && bytes >= 32 ? head : bytes;
            copy_grains(to, from, begin, part, team);
        }
    }
}

/* The partix_copy_fn for the library's kernels. */
PARTIX_INLINE void copy_wide(const struct partix_view *view, uint32_t task, enum partix_team team)
{
    const struct partix_job *job = partix_task_job(view, task);
    copy_bytes(&job->to, &job->from, partix_task_begin(job, task),
               partix_task_bytes(job, task, team), team);
}

#endif
