/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts partix and prepares it for MPI_Finalize, for MPIX_Init and the wrappers in shim/init.c. */
#ifndef PARTIX_API_STARTUP_H
#define PARTIX_API_STARTUP_H

#include <stdbool.h>

/* Starts partix, unless it is running already. partix then stops in MPI_Finalize. Collective over
 * MPI_COMM_WORLD. Calls the error handler on failure. */
int partix_start(const char *call, bool with_mpi_init);

/* Stops the helper thread of enqueued messages, the only partix thread that calls MPI. This must
 * precede MPI_Finalize, because MPICH turns its locks off as soon as MPI_Finalize begins. */
void partix_before_finalize(void);

/* Whether partix_before_finalize has been called. */
bool partix_finalizing(void);

#endif
