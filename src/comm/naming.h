/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives a new communicator its id. The wrappers of MPI's communicator constructors call these
 * functions. `code` is what the constructor returned. Each function returns that code, or an error
 * that it has already raised.
 */
#ifndef PARTIX_COMM_NAMING_H
#define PARTIX_COMM_NAMING_H

#include <mpi.h>
#include <stdbool.h>

/* Whether partix has a record of the communicator. The answer is the same on all members. */
bool partix_comm_is_known(MPI_Comm handle);

/* After a constructor that all members of the parent call. Local. */
int partix_comm_derive(int code, MPI_Comm parent, const MPI_Comm *child, const char *call);

/* Around a constructor that copies attributes, blocking or not. Local. `begun` is the result of
 * partix_comm_begin_dup. Call the constructor even if that is an error, since the other members
 * wait in it. */
int partix_comm_begin_dup(MPI_Comm parent, const char *call);
int partix_comm_end_dup(int begun, int code);

/* After a constructor whose callers are not all the members of one parent. Collective over the
 * child. The parent is MPI_COMM_NULL if there is none. */
int partix_comm_agree(int code, MPI_Comm parent, const MPI_Comm *child, const char *call);

#endif
