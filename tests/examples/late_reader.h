/* SPDX-License-Identifier: BSD-3-Clause */
/* Included ahead of the halo example's sources, this makes rank 0 read its ghost cells once more,
 * long after its marks. A receive that was started too early has changed them by then. */
#ifndef PARTIX_TEST_LATE_READER_H
#define PARTIX_TEST_LATE_READER_H

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
#include "dialect.h"

/* One thread reads for its block. The kernel's other threads run while it waits. */
#define IS_READER (threadIdx.x == 0 && threadIdx.y == 0)
#define GIVE_WAY emulator_lag
#else
#include <sched.h>
#define IS_READER 1
#define GIVE_WAY sched_yield
#endif

#define AFTER_MARKS read_ghosts_late
#include "halo/geometry.h"
#include "support/measure.h"

#define LATE_SECONDS 0.01

/* Each launcher names the rank in a variable of its own. Kernels and threads may not ask MPI. */
static inline bool is_first_rank(void)
{
    const char *rank = getenv("PMI_RANK");
    if (!rank)
        rank = getenv("OMPI_COMM_WORLD_RANK");
    return !rank || rank[0] == '0';
}

static inline void read_ghosts_late(const struct geometry *g, const struct tile *tile,
                                    double *const fields[2], int step)
{
    if (step == 0 || !IS_READER || !is_first_rank())
        return;
    for (double until = bench_now() + LATE_SECONDS; bench_now() < until;)
        GIVE_WAY();
    for (int z = tile->low[Z]; z < tile->high[Z]; z++) {
        for (int y = tile->low[Y]; y < tile->high[Y]; y++) {
            for (int x = tile->low[X]; x < tile->high[X]; x++) {
                ptrdiff_t cell = cell_index(g, x, y, z);
                if (jacobi_at(g, fields[(step - 1) % 2] + cell) == fields[step % 2][cell])
                    continue;
                (void)fprintf(stderr, "FAILED: a neighbour of (%d, %d, %d) changed in step %d\n", x,
                              y, z, step);
                abort();
            }
        }
    }
}

#endif
