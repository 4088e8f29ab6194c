/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps MPI's start and end. */
#include "api/startup.h"
#include "api/wrapper.h"

PARTIX_API int MPI_Init(int *argc, char ***argv)
{
    int code = LIBRARY(MPI_Init)(argc, argv);
    return code != MPI_SUCCESS ? code : partix_start(__func__);
}
ALSO_PMPI(MPI_Init);

PARTIX_API int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int code = LIBRARY(MPI_Init_thread)(argc, argv, required, provided);
    return code != MPI_SUCCESS ? code : partix_start(__func__);
}
ALSO_PMPI(MPI_Init_thread);

PARTIX_API int MPI_Finalize(void)
{
    partix_before_finalize();
    return LIBRARY(MPI_Finalize)();
}
ALSO_PMPI(MPI_Finalize);
