/* SPDX-License-Identifier: BSD-3-Clause */
/* The inner loops of buffer.c, which alone includes this: copies of many runs of one length. */
#ifndef PARTIX_DATATYPE_BUFFER_RUNS_H
#define PARTIX_DATATYPE_BUFFER_RUNS_H

#include "base/bytes.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define RUNS_SPECIALISED static inline __attribute__((always_inline))

/* Runs of up to RUNS_SHORT bytes, at least RUNS_FAR apart, are prefetched RUNS_AHEAD runs early. */
enum {
    RUNS_SHORT = 64,
    RUNS_FAR = 512,
    RUNS_AHEAD = 48,
};

struct runs {
    char *first;
    int64_t stride;
};

/* memcpy, without the call for short runs, and with any pointers when the length is 0. */
RUNS_SPECIALISED void runs_copy_one(char *to, const char *from, uint64_t length)
{
    if (length > 16) {
        if (length > 64)
            memcpy(to, from, length);
        else if (length > 32)
            copy_both_ends(to, from, length, 32);
        else
            copy_both_ends(to, from, length, 16);
    } else if (length >= 8) {
        copy_both_ends(to, from, length, 8);
    } else if (length >= 4) {
        copy_both_ends(to, from, length, 4);
    } else if (length >= 2) {
        copy_both_ends(to, from, length, 2);
    } else if (length) {
        *to = *from;
    }
}

/* Calls `loop` with the length as its last argument, and as a constant if it is a common one. */
#define RUNS_BY_LENGTH(length, loop, ...)                                                          \
    switch (length) {                                                                              \
    case 1:                                                                                        \
        loop(__VA_ARGS__, 1);                                                                      \
        break;                                                                                     \
    case 2:                                                                                        \
        loop(__VA_ARGS__, 2);                                                                      \
        break;                                                                                     \
    case 4:                                                                                        \
        loop(__VA_ARGS__, 4);                                                                      \
        break;                                                                                     \
    case 8:                                                                                        \
        loop(__VA_ARGS__, 8);                                                                      \
        break;                                                                                     \
    case 16:                                                                                       \
        loop(__VA_ARGS__, 16);                                                                     \
        break;                                                                                     \
    default:                                                                                       \
        loop(__VA_ARGS__, length);                                                                 \
    }

RUNS_SPECIALISED void runs_step(struct runs *to, struct runs *from, uint64_t length)
{
    runs_copy_one(to->first, from->first, length);
    to->first += to->stride;
    from->first += from->stride;
}

RUNS_SPECIALISED void runs_strided(struct runs to, struct runs from, uint64_t count,
                                   uint64_t length)
{
    /* Hardware prefetchers stop at page boundaries, so prefetch in software. Stay inside the range,
     * because another thread may be writing what lies beyond. */
    if (length <= RUNS_SHORT && count > RUNS_AHEAD) {
        struct runs ahead = llabs(from.stride) > llabs(to.stride) ? from : to;
        if (llabs(ahead.stride) >= RUNS_FAR) {
            ahead.first += RUNS_AHEAD * ahead.stride;
#pragma GCC unroll 4
            for (; count > RUNS_AHEAD; count--, ahead.first += ahead.stride) {
                __builtin_prefetch(ahead.first);
                runs_step(&to, &from, length);
            }
        }
    }
#pragma GCC unroll 4
    for (; count; count--)
        runs_step(&to, &from, length);
}

RUNS_SPECIALISED void runs_gathered(char *packed, const char *memory, const int64_t *offsets,
                                    uint64_t count, uint64_t length)
{
#pragma GCC unroll 4
    for (uint64_t i = 0; i < count; i++)
        runs_copy_one(packed + i * length, memory + offsets[i], length);
}

RUNS_SPECIALISED void runs_scattered(char *memory, const int64_t *offsets, const char *packed,
                                     uint64_t count, uint64_t length)
{
#pragma GCC unroll 4
    for (uint64_t i = 0; i < count; i++)
        runs_copy_one(memory + offsets[i], packed + i * length, length);
}

static void runs_copy(struct runs to, struct runs from, uint64_t length, uint64_t count)
{
    RUNS_BY_LENGTH(length, runs_strided, to, from, count)
}

static void runs_gather(char *packed, const char *memory, const int64_t *offsets, uint64_t length,
                        uint64_t count)
{
    RUNS_BY_LENGTH(length, runs_gathered, packed, memory, offsets, count)
}

static void runs_scatter(char *memory, const int64_t *offsets, const char *packed, uint64_t length,
                         uint64_t count)
{
    RUNS_BY_LENGTH(length, runs_scattered, memory, offsets, packed, count)
}

#endif
