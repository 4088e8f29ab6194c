/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps MPI_Init, MPI_Init_thread and MPI_Finalize, so that partix starts and stops with MPI. */
#include "api/startup.h"
#include "shim/wrapper.h"

int wrap_MPI_Init(int *argc, char ***argv)
{
    int code = library.MPI_Init(argc, argv);
    return code != MPI_SUCCESS ? code : partix_start("MPI_Init", true);
}

int wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int code = library.MPI_Init_thread(argc, argv, required, provided);
    return code != MPI_SUCCESS ? code : partix_start("MPI_Init_thread", true);
}

int wrap_MPI_Finalize(void)
{
    partix_before_finalize();
    return library.MPI_Finalize();
}
