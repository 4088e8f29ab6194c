/* SPDX-License-Identifier: BSD-3-Clause */
#include "api/wrapper.h"

#include "base/mpi_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* At load time, because an MPI library that comes first takes MPI_Init itself, and any later call
 * into partix would crash. Another library's constructor may get here sooner, by using MPI. */
__attribute__((constructor)) static void check_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, mpi_library_require_fit);
}

void *partix_library_symbol(const char *name)
{
    check_once();
    /* Another MPI library may have been opened since, by a Python module for one. */
    if (strcmp(name, "PMPI_Init") == 0 || strcmp(name, "PMPI_Init_thread") == 0)
        mpi_library_require_fit();
    return dlsym(mpi_library_in_use()->handle, name);
}

void partix_library_forbid(const char *name)
{
    check_once();
    mpi_library_require_absent(name);
}
