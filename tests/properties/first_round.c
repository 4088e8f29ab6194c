/* SPDX-License-Identifier: BSD-3-Clause */
/* A user's program, with no harness: it runs one round between two ranks and prints the route. */
#include <partix.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, value;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPIX_Request request;
    value = rank == 0 ? 42 : 0;
    if (rank == 0)
        MPIX_Psend_init(&value, 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPIX_Precv_init(&value, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPIX_Start(&request);
    if (rank == 0)
        MPIX_Pready(0, request);
    MPIX_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        printf("received %d by %s\n", value, partix_request_route(request));

    MPIX_Request_free(&request);
    return MPI_Finalize();
}
