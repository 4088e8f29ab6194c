/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The copy routine that is inlined into users' kernels, written to use few registers. The library's
 * own kernels keep more bytes in flight; see cuda/copy.h. Not a public API.
 */
#ifndef PARTIX_DETAIL_COPY_H
#define PARTIX_DETAIL_COPY_H

#include <partix/detail/task.h>

/* The widest access: 16 bytes. */
struct __attribute__((aligned(16), may_alias)) partix_vector {
    uint64_t low, high;
};

/* Returns the grain: the widest access, of 8, 4 or 1 bytes, that divides `bits`. Callers pass the
 * bitwise OR of the addresses and lengths involved. */
PARTIX_INLINE uint32_t partix_grain(uint32_t bits)
{
    return bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
}

/* The buffer's contribution to the argument of partix_grain. */
PARTIX_INLINE uint32_t partix_alignment(const struct partix_buffer *buffer)
{
    return (uint32_t)(uintptr_t)buffer->base |
           (buffer->layout ? (uint32_t)buffer->layout->grain : 0);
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

/* The number of vectors in a row: one for each thread of a warp, or 1 for a single thread. */
PARTIX_INLINE uint32_t partix_row(enum partix_team team)
{
    return team == PARTIX_THREAD ? 1 : 32;
}

/* Each full warp, or a single thread, copies two rows at a time. A partial warp sits out. */
PARTIX_INLINE void partix_copy_rows(struct partix_vector *to, const struct partix_vector *from,
                                    uint32_t vectors, enum partix_team team)
{
    uint32_t row = partix_row(team), rank = partix_team_rank(team);
    if (rank / row >= partix_team_size(team) / row)
        return;
    uint32_t step = rank + rank / row * row;
    PARTIX_ROLLED
    for (int left = (int)vectors; (left -= (int)step) > 0;) {
        to += step;
        from += step;
        struct partix_vector first = from[0];
        if (left <= (int)row) {
            to[0] = first;
            return;
        }
        struct partix_vector second = from[row];
        to[0] = first;
        to[row] = second;
        step = partix_team_size(team) / row * (2 * row);
    }
}

/* Copies the middle as vectors if source and destination have the same alignment modulo 16. The
 * rest is copied as grains. */
PARTIX_INLINE void partix_copy_contiguous(char *to, const char *from, uint32_t bytes,
                                          enum partix_team team)
{
    uint32_t head = (0 - (uint32_t)(uintptr_t)to) % 16;
    bool alike = ((uint32_t)(uintptr_t)from + head) % 16 == 0 && head <= bytes &&
                 partix_team_size(team) >= partix_row(team);
    uint32_t grain = partix_grain(head | (uint32_t)(uintptr_t)from | bytes);
    uint32_t middle = alike ? (bytes - head) & ~15U : 0;
    to += head;
    from += head;
    bytes -= head + middle;
    PARTIX_ROLLED
    for (int i = (int)(partix_team_rank(team) * grain - head); i < (int)bytes;
         i += (int)(partix_team_size(team) * grain)) {
        int64_t at = i < 0 ? i : i + (int)middle;
        partix_write_grain(to + at, partix_read_grain(from + at, grain), grain);
    }
    PARTIX_FORGET_VALUE(middle);
    partix_copy_rows((struct partix_vector *)(void *)to,
                     (const struct partix_vector *)(const void *)from, middle / 16, team);
}

/* One step of a division: subtracts a multiple of the divisor from the dividend, and returns the
 * factor. The factor approximates the quotient to 19 bits, never exceeds it, and is 0 only if the
 * quotient is 0, so a short loop gives the exact result. A real 64-bit division would cost a kernel
 * a call and a dozen registers. */
PARTIX_INLINE uint32_t partix_reduce(uint64_t *dividend, uint64_t divisor)
{
    float low = (float)*dividend * (1 - 1.0F / (1 << 20)), least = *dividend >= divisor ? 1 : 0;
#ifdef PARTIX_HAS_PTX
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"((float)divisor));
    uint32_t factor = __float2uint_rz(fmaxf(least, low * inverse)); /* the conversion saturates */
    /* The compiler's own multiplication would hold the negated divisor in two more registers. */
    asm("{ .reg .u32 low, high, by_low, by_high, product;"
        "mov.b64 {low, high}, %0; mov.b64 {by_low, by_high}, %1;"
        "mul.lo.u32 product, by_low, %2; sub.cc.u32 low, low, product;"
        "mul.hi.u32 product, by_low, %2; mad.lo.u32 product, by_high, %2, product;"
        "subc.u32 high, high, product; mov.b64 %0, {low, high}; }"
        : "+l"(*dividend)
        : "l"(divisor), "r"(factor));
#else
    float quotient = low / (float)divisor < least ? least : low / (float)divisor;
    uint32_t factor = quotient < (float)UINT32_MAX ? (uint32_t)quotient : UINT32_MAX;
    *dividend -= factor * divisor;
#endif
    return factor;
}

/* A turn is one thread's state in partix_copy_scattered, packed into one register: the grain size,
 * whether the grain has been loaded, and its offset in the task times PARTIX_TURN_PLACE. */
enum { PARTIX_TURN_GRAIN = 8 | 4 | 1, PARTIX_TURN_LOADED = 2, PARTIX_TURN_PLACE = 16 };

/* The buffer that the turn accesses next: the source, or the destination once the grain is
 * loaded. */
PARTIX_INLINE const struct partix_buffer *partix_turn_buffer(const struct partix_view *view,
                                                             uint32_t task, uint32_t turn)
{
    PARTIX_FORGET_VALUE(task);
    PARTIX_FORGET_VALUE(turn);
    const struct partix_job *job = partix_task_job(view, task);
    return turn & PARTIX_TURN_LOADED ? &job->to : &job->from;
}

/* The address of a position of the message in the turn's buffer. Equivalent to
 * partix_layout_locate, but uses fewer registers. */
PARTIX_INLINE char *partix_turn_address(const struct partix_view *view, uint32_t task,
                                        uint32_t turn, uint64_t position)
{
    const struct partix_buffer *buffer = partix_turn_buffer(view, task, turn);
    char *address = buffer->base;
    if (!buffer->layout)
        return address + position;
    PARTIX_ROLLED
    for (const struct partix_node *node = partix_layout_root(buffer->layout);;) {
        uint32_t entry = node->table;
        address += node->offset;
        PARTIX_ROLLED
        for (bool more = true; more;) {
            PARTIX_FORGET_POINTER(node);
            uint64_t length = node->length;
            uint32_t copies = partix_reduce(&position, length);
            more = position >= length;
            if (entry) {
                entry += copies;
            } else if (copies) {
                PARTIX_FORGET_POINTER(node);
                address += copies * node->stride;
            }
        }
        if (entry)
            address += ((const int64_t *)partix_turn_buffer(view, task, turn)->layout)[entry];
        if (!node->pieces)
            return address + position;
        node = partix_node_piece_at(partix_turn_buffer(view, task, turn)->layout, node, position);
        position -= node->position;
    }
}

/* Copies a task of a non-contiguous datatype. Adjacent threads take adjacent grains. One iteration
 * loads a grain and the next stores it, so the address calculation is inlined only once. */
PARTIX_INLINE void partix_copy_scattered(const struct partix_view *view, uint32_t task,
                                         enum partix_team team)
{
    const struct partix_job *job = partix_task_job(view, task);
    uint32_t turn = partix_grain(partix_alignment(&job->to) | partix_alignment(&job->from) |
                                 (uint32_t)job->unit);
    uint64_t held = 0;
    PARTIX_ROLLED
    for (turn += partix_team_rank(team) * turn * PARTIX_TURN_PLACE;; turn ^= PARTIX_TURN_LOADED) {
        PARTIX_FORGET_VALUE(task);
        job = partix_task_job(view, task);
        if (turn / PARTIX_TURN_PLACE >= partix_task_bytes(job, task, team))
            return;
        char *address = partix_turn_address(
            view, task, turn, partix_task_begin(job, task) + turn / PARTIX_TURN_PLACE);
        PARTIX_FORGET_VALUE(turn);
        uint32_t grain = turn & PARTIX_TURN_GRAIN;
        if (turn & PARTIX_TURN_LOADED) {
            partix_write_grain(address, held, grain);
            turn += partix_team_size(team) * grain * PARTIX_TURN_PLACE;
        } else {
            held = partix_read_grain(address, grain);
        }
    }
}

/* The partix_copy_fn for users' kernels. */
PARTIX_INLINE void partix_copy_narrow(const struct partix_view *view, uint32_t task,
                                      enum partix_team team)
{
    PARTIX_FORGET_VALUE(task);
    const struct partix_job *job = partix_task_job(view, task);
    if ((uintptr_t)job->to.layout | (uintptr_t)job->from.layout) {
        partix_copy_scattered(view, task, team);
    } else {
        uint64_t begin = partix_task_begin(job, task);
        partix_copy_contiguous(job->to.base + begin, job->from.base + begin,
                               partix_task_bytes(job, task, team), team);
    }
}

#endif
