/* SPDX-License-Identifier: BSD-3-Clause */
/* Declares the wrappers: the functions that take over an MPI call. The wrapper of MPI_Wait is named
 * wrap_MPI_Wait, and passes a call on with library.MPI_Wait. It cannot call PMPI_Wait, because
 * partix exports that name too. */
#ifndef PARTIX_SHIM_WRAPPER_H
#define PARTIX_SHIM_WRAPPER_H

#include "shim/calls.h"

#include <partix.h>

#define DECLARE_WRAPPER(name, parameters, arguments) int wrap_##name parameters;
ALL_CALLS(DECLARE_WRAPPER)
MPIX_Request wrap_partix_request_from_mpi(MPI_Request request);

/* Until this is called, the names of REQUEST_CALLS jump straight to the MPI library. A program
 * without partitioned requests thus pays only one jump for each call. */
void wrapper_take_request_calls(void);

/* The functions to which wrappers pass calls on: the MPI library's, or a tool's. Each member is set
 * before its wrapper first runs. */
extern __attribute__((visibility("hidden"))) struct calls library;

#endif
