/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts and stops partix's subsystems: transport, engine, threads and diagnostics. */
#ifndef PARTIX_API_RUNTIME_H
#define PARTIX_API_RUNTIME_H

#include "base/running.h"

/* Both are collective over MPI_COMM_WORLD, and neither calls an error handler. runtime_start
 * returns an MPI error code that names `call`, and fails on all ranks or on none. `so_far` is the
 * result of the caller's earlier set-up: an error there on any rank fails the start too.
 * `with_mpi_init` says that the caller is the wrapper of MPI_Init or MPI_Init_thread. */
int runtime_start(const char *call, int so_far, bool with_mpi_init);
void runtime_stop(void);

#endif
