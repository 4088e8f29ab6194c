/* SPDX-License-Identifier: BSD-3-Clause */
/* A round through the standard names, which partix must serve. */
#include <partix-mpi.h>

#include <stdio.h>

/* partix has these names inside. */
int transport = 40, settings = 2, library, driver;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    int rank;
    MPI_Comm_rank(comm, &rank);

    MPI_Request request;
    int value = rank == 0 ? transport + settings : 0;
    if (rank == 0)
        MPI_Psend_init(&value, 1, 1, MPI_INT, 1, 0, comm, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(&value, 1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1 && partix_request_from_mpi(request))
        printf("partix delivered %d\n", value);

    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
