/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded into partix-bench, to see that it notices a transfer that goes wrong. SABOTAGE is:
 *   byte   partix's receives get one wrong byte, the last
 *   stale  partix's fourth receive, which lies between the verified rounds, gets a wrong first byte
 *   hang   making a persistent send of 64 bytes never returns
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char *received;
static size_t received_bytes;
static MPI_Request receive;

static bool is(const char *sabotage)
{
    const char *chosen = getenv("SABOTAGE");
    return chosen && strcmp(chosen, sabotage) == 0;
}

int MPI_Precv_init(void *buffer, int partitions, MPI_Count count, MPI_Datatype type, int source,
                   int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    int error = PMPI_Precv_init(buffer, partitions, count, type, source, tag, comm, info, request);
    received = buffer;
    received_bytes = (size_t)partitions * (size_t)count;
    receive = *request;
    return error;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    static int rounds;
    int error = PMPI_Wait(request, status);

    if (received && *request == receive) {
        if (is("byte"))
            received[received_bytes - 1] ^= 1;
        if (is("stale") && ++rounds == 4)
            received[0] ^= 1;
    }
    return error;
}

int MPI_Send_init(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                  MPI_Comm comm, MPI_Request *request)
{
    while (is("hang") && count == 64)
        pause();
    return PMPI_Send_init(buffer, count, type, destination, tag, comm, request);
}
