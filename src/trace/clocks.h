/* SPDX-License-Identifier: BSD-3-Clause */
/* Relates each rank's clock to that of rank 0. */
#ifndef PARTIX_TRACE_CLOCKS_H
#define PARTIX_TRACE_CLOCKS_H

#include <mpi.h>
#include <stdint.h>

/* At `local` on this rank's clock, rank 0's read `local + offset`, give or take `error`. */
struct clock_reading {
    int64_t local, offset, error;
};

/* Taken before and after the events, to allow for drift. */
struct clocks {
    struct clock_reading first, last;
    int64_t origin; /* on rank 0's clock */
};

/* Both are collective. */
struct clocks clocks_begin(MPI_Comm world);
void clocks_end(struct clocks *clocks, MPI_Comm world);

/* Nanoseconds since the origin, for a time between those two calls. */
uint64_t clocks_convert(const struct clocks *clocks, uint64_t local);

#endif
