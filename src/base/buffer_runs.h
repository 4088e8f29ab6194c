/* SPDX-License-Identifier: BSD-3-Clause */
/* The inner loops of buffer.c, which alone includes this: copies of many runs of one length. */
#ifndef PARTIX_BASE_BUFFER_RUNS_H
#define PARTIX_BASE_BUFFER_RUNS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RUNS_SPECIALISED static inline __attribute__((always_inline))

struct runs {
    char *first;
    int64_t stride;
};

/* Covers any length from `width` to twice that with two moves, which may overlap. */
RUNS_SPECIALISED void runs_copy_ends(char *to, const char *from, uint64_t length, uint64_t width)
{
    memcpy(to, from, width);
    memcpy(to + length - width, from + length - width, width);
}

/* memcpy, without the call for short runs, and with any pointers when the length is 0. */
RUNS_SPECIALISED void runs_copy_one(char *to, const char *from, uint64_t length)
{
    if (length > 16) {
        if (length > 64)
            memcpy(to, from, length);
        else if (length > 32)
            runs_copy_ends(to, from, length, 32);
        else
            runs_copy_ends(to, from, length, 16);
    } else if (length >= 8) {
        runs_copy_ends(to, from, length, 8);
    } else if (length >= 4) {
        runs_copy_ends(to, from, length, 4);
    } else if (length >= 2) {
        runs_copy_ends(to, from, length, 2);
    } else if (length) {
        *to = *from;
    }
}

RUNS_SPECIALISED void runs_loop(struct runs to, const int64_t *to_table, struct runs from,
                                const int64_t *from_table, uint64_t length, uint64_t count)
{
    for (int64_t i = 0; i < (int64_t)count; i++)
        runs_copy_one(to.first + (to_table ? to_table[i] : i * to.stride),
                      from.first + (from_table ? from_table[i] : i * from.stride), length);
}

RUNS_SPECIALISED void runs_by_length(struct runs to, const int64_t *to_table, struct runs from,
                                     const int64_t *from_table, uint64_t length, uint64_t count)
{
    if (length == 8)
        runs_loop(to, to_table, from, from_table, 8, count);
    else if (length == 4)
        runs_loop(to, to_table, from, from_table, 4, count);
    else if (length == 16)
        runs_loop(to, to_table, from, from_table, 16, count);
    else
        runs_loop(to, to_table, from, from_table, length, count);
}

static void runs_copy(struct runs to, struct runs from, uint64_t length, uint64_t count)
{
    runs_by_length(to, NULL, from, NULL, length, count);
}

static void runs_gather(char *packed, char *memory, const int64_t *offsets, uint64_t length,
                        uint64_t count)
{
    runs_by_length((struct runs){packed, (int64_t)length}, NULL, (struct runs){memory, 0}, offsets,
                   length, count);
}

static void runs_scatter(char *memory, const int64_t *offsets, char *packed, uint64_t length,
                         uint64_t count)
{
    runs_by_length((struct runs){memory, 0}, offsets, (struct runs){packed, (int64_t)length}, NULL,
                   length, count);
}

#endif
