/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives a new communicator its id. `code` is what the constructor returned, and each call returns
 * it or an error that it has raised.
 */
#ifndef PARTIX_COMM_NAMING_H
#define PARTIX_COMM_NAMING_H

#include <mpi.h>
#include <stdbool.h>

/* The answer is the same on all members. */
bool partix_comm_is_known(MPI_Comm handle);

/* After a constructor that all members of the parent call. Local. */
int partix_comm_derive(int code, MPI_Comm parent, const MPI_Comm *child, const char *call);

/* Around a constructor that copies attributes, blocking or not. Local. The constructor is called
 * even if the first has failed, since the other members wait in it. */
int partix_comm_begin_dup(MPI_Comm parent, const char *call);
int partix_comm_end_dup(int begun, int code);

/* After a constructor whose callers are not all the members of one parent. Collective over the
 * child. The parent is MPI_COMM_NULL if there is none. */
int partix_comm_agree(int code, MPI_Comm parent, const MPI_Comm *child, const char *call);

#endif
