/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Inclusive prefix sums of a batch of rows, each of which runs across all ranks in rank order.
 *
 * A rank holds `rows` slices of `length` values, one after another. Ranks may differ in length,
 * and in whether they use a GPU. All calls but the last three are collective.
 */
#ifndef SCAN_H
#define SCAN_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Sums wrap around, and so are exact in any order. */
typedef unsigned long long scan_value;
#define SCAN_MPI_VALUE MPI_UNSIGNED_LONG_LONG

enum scan_method {
    SCAN_PARTITIONED,  /* the carries pass from rank to rank, a group of rows in each partition */
    SCAN_EXSCAN_ONCE,  /* sums all rows, calls MPI_Exscan, scans all rows */
    SCAN_EXSCAN_GROUPS /* the stages of the first, with an MPI_Exscan for each group beside them */
};

struct scan_shape {
    int rows;       /* from 1 to 2^24, and equal on all ranks */
    size_t length;  /* may be 0 */
    int partitions; /* the most groups to make; at least 1, and equal on all ranks */
    bool on_gpu;    /* the current device */
    int threads;    /* if not on a GPU */
};

struct scan *scan_create(MPI_Comm comm, struct scan_shape shape);
void scan_destroy(struct scan *scan);

/* Returns when the output is complete. On a GPU the arrays are in device memory, and whatever
 * writes the input must have finished. They may be the same array. */
void scan_run(struct scan *scan, enum scan_method method, const scan_value *input,
              scan_value *output);

/* The memory that this rank's arrays must be in. */
struct scan_memory {
    scan_value *(*allocate)(size_t count); /* zeroed */
    void (*release)(scan_value *values);
    /* To or from host memory. */
    void (*copy)(scan_value *to, const scan_value *from, size_t count);
};

const struct scan_memory *scan_memory(const struct scan *scan);

int scan_partitions(const struct scan *scan);

/* That of the carries which this rank sends. */
const char *scan_route(const struct scan *scan);

#endif
