/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls that partix does not see. It takes over the PMPI_ names too, so those will not do. */
#ifndef TEST_LIBRARY_H
#define TEST_LIBRARY_H

#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

static inline void *mpi_library_symbol(const char *name)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &library))
        return NULL;
    return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

/* The MPI library's own function. */
#define UNWRAPPED(function) (__extension__(__typeof__(function) *) mpi_library_symbol(#function))

#endif
