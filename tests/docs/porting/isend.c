/* SPDX-License-Identifier: BSD-3-Clause */
#include "grid.h"

static void step(row *to, row *from)
{
    MPI_Request requests[4];
    MPI_Irecv(to[0], COLUMNS, MPI_DOUBLE, up, DOWNWARD, comm, &requests[0]);
    MPI_Irecv(to[ROWS + 1], COLUMNS, MPI_DOUBLE, down, UPWARD, comm, &requests[1]);
#pragma omp parallel for
    for (int strip = 0; strip < STRIPS; strip++)
        relax_strip(to, from, strip);
    MPI_Isend(to[1], COLUMNS, MPI_DOUBLE, up, UPWARD, comm, &requests[2]);
    MPI_Isend(to[ROWS], COLUMNS, MPI_DOUBLE, down, DOWNWARD, comm, &requests[3]);
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
}

void solve(row *fields[2])
{
    for (int i = 1; i <= STEPS; i++)
        step(fields[i % 2], fields[1 - i % 2]);
}
