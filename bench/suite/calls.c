/* SPDX-License-Identifier: BSD-3-Clause */
#include "calls.h"

#include <dlfcn.h>

#define STANDARD_NAME(name) .name = MPI_##name,
static const struct calls partix = {EACH_CALL(STANDARD_NAME)};
static struct calls library;

/* libpartix-mpi.so has the PMPI_ names too, so this finds the MPI library by one that it lacks. */
static void *library_symbol(const char *name)
{
    Dl_info place;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &place);
    return dlsym(dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

void calls_load(void)
{
#define LOAD(name) library.name = (__typeof__(library.name))library_symbol("PMPI_" #name);
    EACH_CALL(LOAD)
}

const struct calls *calls_of(enum method method)
{
    return method_is_partix(method) ? &partix : &library;
}

bool calls_library_takes_device_memory(void)
{
    int (*query)(void) = (int (*)(void))library_symbol("MPIX_Query_cuda_support");
    return query && query();
}
