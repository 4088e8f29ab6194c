/* SPDX-License-Identifier: BSD-3-Clause */
/* Enough of an MPI library to be taken for one. With SAME_FAMILY it has the binary interface of
 * every real one, and STANDARD is its version of MPI. */
#include <stdio.h>
#include <stdlib.h>

#ifdef SAME_FAMILY
char ompi_mpi_comm_world[4096];

void MPIR_Dup_fn(void)
{
}

int PMPI_Abi_get_version(int *major, int *minor)
{
    *major = 1;
    *minor = 0;
    return 0;
}
#endif

int PMPI_Get_library_version(char *text, int *length)
{
    *length = sprintf(text, "Pigeon MPI 1.2, with more\nand more");
    return 0;
}

int PMPI_Get_version(int *major, int *minor)
{
    *major = STANDARD;
    *minor = 0;
    return 0;
}

/* partix must stop the program before it gets here. */
int PMPI_Init(void)
{
    abort();
}
__typeof__(PMPI_Init) MPI_Init __attribute__((alias("PMPI_Init")));

void MPI_Request_get_status_all(void)
{
}

void MPIX_Request_is_complete(void)
{
}
