/* SPDX-License-Identifier: BSD-3-Clause */
/* Relates each rank's clock to that of rank 0. */
#ifndef PARTIX_TRACE_CLOCKS_H
#define PARTIX_TRACE_CLOCKS_H

#include <mpi.h>
#include <stdint.h>

/* When this rank's clock read `local`, rank 0's read `local + offset`, +/- `error`. In ns. */
struct clock_reading {
    int64_t local, offset, error;
};

/* One reading is taken before the events and one after, to correct for drift. */
struct clocks {
    struct clock_reading first, last;
    int64_t origin; /* the trace's time 0, on rank 0's clock */
};

/* Take the first and the last reading. Both are collective. */
struct clocks clocks_begin(MPI_Comm world);
void clocks_end(struct clocks *clocks, MPI_Comm world);

/* Converts a local time between the two readings to nanoseconds since the origin. */
uint64_t clocks_convert(const struct clocks *clocks, uint64_t local);

#endif
