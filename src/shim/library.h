/* SPDX-License-Identifier: BSD-3-Clause */
/* Error reporting that the wrappers of the standard MPI_ names share. */
#ifndef PARTIX_SHIM_LIBRARY_H
#define PARTIX_SHIM_LIBRARY_H

#include "shim/wrapper.h"

static inline int raise_out_of_memory(MPI_Comm comm)
{
    PMPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

#endif
