/* SPDX-License-Identifier: BSD-3-Clause */
/* What entry.c and wrapper.c share. They may be in different libraries. */
#ifndef PARTIX_SHIM_ENTRY_H
#define PARTIX_SHIM_ENTRY_H

#include "shim/calls.h"

#include <partix.h>

/* Where one library's exported names lead. */
struct entries {
    struct calls by_mpi_name, by_pmpi_name;
    MPIX_Request (*request_from_mpi)(MPI_Request request);
};

/* Fills in `entries`, and may change them later: those of STARTUP_CALLS, and with `standard_names`
 * all. `find_next` gives the definition of a name that follows the caller's library in the search
 * order, or NULL. Ends the process if the MPI library does not fit. */
PARTIX_API void partix_bind(struct entries *entries, bool standard_names,
                            void *(*find_next)(const char *name));

#endif
