/* SPDX-License-Identifier: BSD-3-Clause */
/* Alloc_mem and Free_mem, for memory that peers on this host can map. */
#include "api/memory.h"

#include "api/report.h"

#include <partix.h>
#include <string.h>

#define KEY "partix_alloc_mem"

/* Whether `info` has keys that are not partix's, such as an alignment or a kind of memory. Only the
 * MPI library can honour those. */
static bool has_library_hints(MPI_Info info)
{
    int keys = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &keys);
    for (int i = 0; i < keys; i++) {
        char key[MPI_MAX_INFO_KEY + 1];
        PMPI_Info_get_nthkey(info, i, key);
        if (strncmp(key, "partix_", strlen("partix_")) != 0)
            return true;
    }
    return false;
}

int memory_alloc(const char *call, MPI_Aint size, MPI_Info info, void *baseptr, bool shared)
{
    char text[MPI_MAX_INFO_VAL + 1], cause[CAUSE_SIZE];
    int found = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, KEY, MPI_MAX_INFO_VAL, text, &found);
    if (found) {
        struct settings chosen;
        if (!settings_parse(KEY, text, &chosen, cause, sizeof cause))
            return comm_raise(NULL, error_code(MPI_ERR_INFO_VALUE, call, "%s", cause));
        shared = chosen.shares_alloc_mem;
    }
    void *block = shared && baseptr && size > 0 && !has_library_hints(info)
                      ? shm_alloc_for_program((uint64_t)size)
                      : NULL;
    if (!block)
        return MEMORY_FOR_LIBRARY;
    *(void **)baseptr = block;
    return MPI_SUCCESS;
}

int memory_free(const char *call, void *base)
{
    enum shm_freed result = shm_free_for_program(base);
    if (result == SHM_NO_BLOCK)
        return comm_raise(NULL,
                          error_code(MPI_ERR_BASE, call,
                                     "%p is not the start of a block, or was freed before", base));
    return result == SHM_FREED ? MPI_SUCCESS : MEMORY_FOR_LIBRARY;
}

int MPIX_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    int code = memory_alloc(__func__, size, info, baseptr, true);
    return code == MEMORY_FOR_LIBRARY ? PMPI_Alloc_mem(size, info, baseptr) : code;
}

int MPIX_Free_mem(void *base)
{
    int code = memory_free(__func__, base);
    return code == MEMORY_FOR_LIBRARY ? PMPI_Free_mem(base) : code;
}
