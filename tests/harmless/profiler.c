/* SPDX-License-Identifier: BSD-3-Clause */
/* A profiler that counts calls, and prints the counts under its NAME in MPI_Finalize. It hands each
 * call on by its PMPI_ name or, with BY_NEXT, to the next definition of its MPI_ name. */
#include "support/interpose.h"

#include <mpi.h>
#include <stdio.h>

#ifdef BY_NEXT
#define BELOW(name) NEXT(name)
#else
#define BELOW(name) P##name
#endif

static int inits, splits, partitioned, waits;

int MPI_Init(int *argc, char ***argv)
{
    inits++;
    return BELOW(MPI_Init)(argc, argv);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    splits++;
    return BELOW(MPI_Comm_split)(comm, color, key, newcomm);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits++;
    return BELOW(MPI_Wait)(request, status);
}

int MPI_Pready(int partition, MPI_Request request)
{
    partitioned++;
    return BELOW(MPI_Pready)(partition, request);
}

int MPI_Finalize(void)
{
    printf(NAME ": %d init, %d split, %d wait, %d pready\n", inits, splits, waits, partitioned);
    fflush(stdout);
    return BELOW(MPI_Finalize)();
}
