/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that peers on this host can map. */
#include "api/report.h"

#include <partix.h>

/* Smaller buffers are staged in any case. */
#define SHARED_LEAST (4 * KIB)

static bool has_hints(MPI_Info info)
{
    int keys = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &keys);
    return keys > 0;
}

int MPIX_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    void *shared = baseptr && size >= (MPI_Aint)SHARED_LEAST && !has_hints(info)
                       ? shm_alloc((uint64_t)size)
                       : NULL;
    if (!shared)
        return PMPI_Alloc_mem(size, info, baseptr);
    *(void **)baseptr = shared;
    return MPI_SUCCESS;
}

int MPIX_Free_mem(void *base)
{
    return shm_free(base) ? MPI_SUCCESS : PMPI_Free_mem(base);
}
