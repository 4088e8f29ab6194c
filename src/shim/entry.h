/* SPDX-License-Identifier: BSD-3-Clause */
/* The interface between entry.c and wrapper.c, which may be in different shared libraries. */
#ifndef PARTIX_SHIM_ENTRY_H
#define PARTIX_SHIM_ENTRY_H

#include "base/shm.h"
#include "shim/calls.h"

#include <partix.h>

/* The functions that one shared library's exported names jump to. */
struct entries {
    struct calls by_mpi_name, by_pmpi_name;
    MPIX_Request (*request_from_mpi)(MPI_Request request);
    const struct fork_handlers *_Atomic fork; /* NULL until partix_bind */
};

/* Fills in the entries of STARTUP_CALLS, or all entries if `standard_names` is set. Entries may
 * change again later. `find_next` returns the definition of a name that follows the caller's
 * library in the search order, or NULL. Ends the process if partix cannot run with the loaded MPI
 * library. */
PARTIX_API void partix_bind(struct entries *entries, bool standard_names,
                            void *(*find_next)(const char *name));

#endif
