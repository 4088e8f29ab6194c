/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For functions that take over an MPI call. The one for MPI_Wait is named wrap_MPI_Wait, and hands
 * a call on with library.MPI_Wait. Calling PMPI_Wait would not do, since partix has that name too.
 */
#ifndef PARTIX_SHIM_WRAPPER_H
#define PARTIX_SHIM_WRAPPER_H

#include "shim/calls.h"

#include <partix.h>

#define DECLARE_WRAPPER(name, parameters, arguments) int wrap_##name parameters;
ALL_CALLS(DECLARE_WRAPPER)
MPIX_Request wrap_partix_request_from_mpi(MPI_Request request);

/* Until this is called, the names of REQUEST_CALLS lead straight to the MPI library. So a program
 * without partitioned requests pays one jump for each. */
void wrapper_take_request_calls(void);

/* What lies below partix. A member is set before its wrapper first runs. */
extern __attribute__((visibility("hidden"))) struct calls library;

#endif
