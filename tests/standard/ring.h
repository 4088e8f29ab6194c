/* SPDX-License-Identifier: BSD-3-Clause */
/* A few rounds around a ring of ranks, in plain MPI-4. */
#ifndef PARTIX_TEST_RING_H
#define PARTIX_TEST_RING_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { RING_PARTITIONS = 4 };

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* `inspect` sees each request before its first round. */
static inline void ring_exchange(MPI_Comm comm, void (*inspect)(MPI_Request))
{
    int rank;
    int size;
    int out[RING_PARTITIONS];
    int in[RING_PARTITIONS];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int left = (rank + size - 1) % size;
    MPI_Psend_init(out, RING_PARTITIONS, 1, MPI_INT, (rank + 1) % size, 0, comm, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Precv_init(in, RING_PARTITIONS, 1, MPI_INT, left, 0, comm, MPI_INFO_NULL, &requests[1]);
    for (int i = 0; inspect && i < 2; i++)
        inspect(requests[i]);

    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        for (int i = 0; i < RING_PARTITIONS; i++) {
            out[i] = 100 * rank + 10 * round + i;
            MPI_Pready(i, requests[0]);
        }
        MPI_Waitall(2, requests, statuses);
        for (int i = 0; i < RING_PARTITIONS; i++)
            REQUIRE(in[i] == 100 * left + 10 * round + i);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

#endif
