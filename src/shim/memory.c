/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps MPI_Alloc_mem and MPI_Free_mem. Both go to the MPI library unless the user asks for memory
 * that peers can map. */
#include "api/memory.h"

#include "base/settings.h"
#include "shim/wrapper.h"

int wrap_MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    int code = memory_alloc("MPI_Alloc_mem", size, info, baseptr, settings.shares_alloc_mem);
    return code == MEMORY_FOR_LIBRARY ? library.MPI_Alloc_mem(size, info, baseptr) : code;
}

int wrap_MPI_Free_mem(void *base)
{
    int code = memory_free("MPI_Free_mem", base);
    return code == MEMORY_FOR_LIBRARY ? library.MPI_Free_mem(base) : code;
}
