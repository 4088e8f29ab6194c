/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps MPI's start. MPI_Finalize needs no wrapper: see startup.c. */
#include <mpi.h>

#include "api/startup.h"

PARTIX_API int MPI_Init(int *argc, char ***argv)
{
    int code = PMPI_Init(argc, argv);
    return code != MPI_SUCCESS ? code : partix_start(__func__);
}

PARTIX_API int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int code = PMPI_Init_thread(argc, argv, required, provided);
    return code != MPI_SUCCESS ? code : partix_start(__func__);
}
