/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/library.h"

#include <pthread.h>

struct library library;

static void fill(void)
{
#define FIND(name) library.name = (__typeof__(&(name)))partix_library_symbol("P" #name);
    LIBRARY_CALLS(FIND)
    if (!HAVE_GET_STATUS_ALL)
        partix_library_forbid("MPI_Request_get_status_all");
    if (!HAVE_IS_COMPLETE)
        partix_library_forbid("MPIX_Request_is_complete");
}

__attribute__((constructor)) static void fill_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill);
}

/* Another library's constructor may run before ours and use MPI. It then comes through here first,
 * to start MPI or to make a communicator. */
void *library_symbol(const char *name)
{
    fill_once();
    return partix_library_symbol(name);
}
