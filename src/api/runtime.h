/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts and stops the engine. */
#ifndef PARTIX_API_RUNTIME_H
#define PARTIX_API_RUNTIME_H

#include "base/running.h"

/* Both are collective over MPI_COMM_WORLD. runtime_start returns an MPI error code that names
 * `call`, and fails on all ranks or on none: also if any has an error code in `so_far`. Neither
 * calls an error handler. */
int runtime_start(const char *call, int so_far, bool with_mpi_init);
void runtime_stop(void);

#endif
