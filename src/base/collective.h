/* SPDX-License-Identifier: BSD-3-Clause */
/* Collective calls that yield the core while they wait. MPI's blocking collectives spin, so with
 * more ranks than cores each of their steps takes a scheduler time slice. */
#ifndef PARTIX_BASE_COLLECTIVE_H
#define PARTIX_BASE_COLLECTIVE_H

#include <mpi.h>
#include <sched.h>
#include <stdint.h>

static inline void collective_await(MPI_Request *request)
{
    int done = 0;
    while (PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

/* Replaces each value by its minimum over all ranks. */
static inline void collective_min(int64_t values[], int count, MPI_Comm comm)
{
    MPI_Request request;
    PMPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, comm, &request);
    collective_await(&request);
}

/* An in-place allgather. `records` has `size` bytes for each rank. */
static inline void collective_gather(void *records, size_t size, MPI_Comm comm)
{
    MPI_Request request;
    PMPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, records, (int)size, MPI_BYTE, comm, &request);
    collective_await(&request);
}

#endif
