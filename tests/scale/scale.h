/* SPDX-License-Identifier: BSD-3-Clause */
/* The harness of the scale tests. Rank 0 sends to rank 1. Cases assert results and memory, and
 * only print their times. */
#ifndef PARTIX_TEST_SCALE_H
#define PARTIX_TEST_SCALE_H

#include "support/side.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* `run` gets its size, and returns a figure for this rank in bytes. */
struct scale_case {
    const char *name;
    long (*run)(int size);
    int full_size;
};

/* clang-format off */
#define SCALE_CASE(function, full_size) {#function, function, full_size}
/* clang-format on */

/* The arguments are percentages of the full size, and names of cases; by default 100 and all.
 * `figure` says what the cases return. */
int scale_main(int argc, char **argv, const char *figure, const struct scale_case cases[],
               int count);

/* Collective. The memory that this rank holds once all messages have landed, whoever allocated it.
 * Shared pages count by its share, so that each is counted once over both ranks. */
long scale_memory(void);

/* Zeroed and resident, so that a later scale_memory does not see it grow. */
void *scale_array(size_t count, size_t size);

enum order { FORWARD, BACKWARD, SHUFFLED };

/* 0 to count - 1, in an array for the caller to free. The ranks shuffle differently. */
int *scale_order(enum order order, int count);

#endif
