/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Alloc_mem and MPI_Free_mem. */
#include <partix.h>

#include "mpi/library.h"

/* What partix hands on to PMPI_Alloc_mem and PMPI_Free_mem arrives here again. */
static _Thread_local bool inside_partix __attribute__((tls_model("initial-exec")));

PARTIX_API int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    if (inside_partix) {
        /* Cleared now, because the library's error handler need not return. */
        inside_partix = false;
        return library.MPI_Alloc_mem(size, info, baseptr);
    }
    inside_partix = true;
    int code = MPIX_Alloc_mem(size, info, baseptr);
    inside_partix = false;
    return code;
}
ALSO_PMPI(MPI_Alloc_mem);

PARTIX_API int MPI_Free_mem(void *base)
{
    if (inside_partix) {
        inside_partix = false;
        return library.MPI_Free_mem(base);
    }
    inside_partix = true;
    int code = MPIX_Free_mem(base);
    inside_partix = false;
    return code;
}
ALSO_PMPI(MPI_Free_mem);
