/* SPDX-License-Identifier: BSD-3-Clause */
#include "calls.h"

#include "api/wrapper.h"

#define STANDARD_NAME(name) .name = MPI_##name,
static const struct calls partix = {EACH_CALL(STANDARD_NAME)};
static struct calls library;

void calls_load(void)
{
#define LOAD(name) library.name = (__typeof__(library.name))partix_library_symbol("PMPI_" #name);
    EACH_CALL(LOAD)
}

const struct calls *calls_of(enum method method)
{
    return method_is_partix(method) ? &partix : &library;
}

bool calls_library_takes_device_memory(void)
{
    int (*query)(void) = (int (*)(void))partix_library_symbol("MPIX_Query_cuda_support");
    return query && query();
}
