/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes partix's private copy of MPI_COMM_WORLD. */
#ifndef PARTIX_COMM_WORLD_H
#define PARTIX_COMM_WORLD_H

#include <mpi.h>
#include <stdint.h>

/* All ranks call this, but it never matches a collective call of the program. Ends the job if
 * another rank has not called it after about `timeout_ns`, where 0 means no limit. Returns an MPI
 * error code. */
int world_open(uint64_t timeout_ns, MPI_Comm *world);

/* The same as a collective call on MPI_COMM_WORLD, for MPIX_Init. It has no time limit. */
int world_open_collectively(MPI_Comm *world);

#endif
