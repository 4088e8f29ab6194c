/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI library's own versions of the calls that are too frequent for LIBRARY(). */
#ifndef PARTIX_MPI_LIBRARY_H
#define PARTIX_MPI_LIBRARY_H

#include "api/wrapper.h"

/* clang-format off */
#if HAVE_GET_STATUS_ALL
#define GET_STATUS_CALLS(X)                                                                        \
    X(MPI_Request_get_status_all) X(MPI_Request_get_status_any) X(MPI_Request_get_status_some)
#else
#define GET_STATUS_CALLS(X)
#endif

#if HAVE_IS_COMPLETE
#define MPICH_CALLS(X) X(MPIX_Request_is_complete)
#else
#define MPICH_CALLS(X)
#endif

#define LIBRARY_CALLS(X)                                                                           \
    X(MPI_Alloc_mem) X(MPI_Free_mem)                                                               \
    X(MPI_Pready) X(MPI_Pready_range) X(MPI_Pready_list) X(MPI_Parrived)                           \
    X(MPI_Start) X(MPI_Startall) X(MPI_Cancel) X(MPI_Request_free) X(MPI_Request_get_status)       \
    X(MPI_Wait) X(MPI_Waitall) X(MPI_Waitany) X(MPI_Waitsome)                                      \
    X(MPI_Test) X(MPI_Testall) X(MPI_Testany) X(MPI_Testsome)                                      \
    GET_STATUS_CALLS(X) MPICH_CALLS(X)
/* clang-format on */

#define LIBRARY_MEMBER(name) __typeof__(name) *(name);
struct library {
    LIBRARY_CALLS(LIBRARY_MEMBER)
};

extern __attribute__((visibility("hidden"))) struct library library;

static inline int raise_out_of_memory(MPI_Comm comm)
{
    PMPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

#endif
