/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_API_STARTUP_H
#define PARTIX_API_STARTUP_H

#include <stdbool.h>

/* Starts partix until MPI_Finalize, unless it is running. Collective over MPI_COMM_WORLD. Raises
 * its errors. */
int partix_start(const char *call, bool with_mpi_init);

/* Ends the one thread that calls MPI. That cannot wait until partix stops: MPICH turns its locks
 * off as soon as MPI_Finalize begins. */
void partix_before_finalize(void);

/* Whether that has happened. */
bool partix_finalizing(void);

#endif
