/* SPDX-License-Identifier: BSD-3-Clause */
/* A program, or with PLUGIN a library, that exchanges one partitioned and one ordinary message on a
 * new communicator. It uses the standard names if TEST_STANDARD_NAMES is defined. */
#include "support/api.h"

#include <stdio.h>

int exchange(void);

/* Returns 0 if all is right. */
int exchange(void)
{
    int rank, size, received = -1, sum = 0, one = 1;
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Request reduction;
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &reduction);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
    if (sum != size)
        printf("FAILED: the sum is %d\n", sum);
#ifndef PLUGIN /* whose calls reach the MPI library first */
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm);
#endif

    api_request requests[2];
    int from = (rank + size - 1) % size;
    API(Precv_init)(&received, 1, 1, MPI_INT, from, 0, comm, MPI_INFO_NULL, &requests[0]);
    API(Psend_init)(&rank, 1, 1, MPI_INT, (rank + 1) % size, 0, comm, MPI_INFO_NULL, &requests[1]);
    API(Startall)(2, requests);
    API(Pready)(0, requests[1]);
    for (int i = 0; i < 2; i++) {
        API(Wait)(&requests[i], MPI_STATUS_IGNORE);
        API(Request_free)(&requests[i]);
    }
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
    return sum != size || received != from;
}

#ifdef PLUGIN
int run_plugin(void);

int run_plugin(void)
{
    /* No message of partix's start-up may match the wildcards. */
    int rank, received = -1;
    MPI_Request any;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &any);
    int code = MPIX_Init();
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&any, MPI_STATUS_IGNORE);
    return code != MPI_SUCCESS || received != rank || exchange();
}
#else
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int wrong = exchange();
    MPI_Finalize();
    return wrong;
}
#endif
