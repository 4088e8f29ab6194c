/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives a new communicator its id. `code` is what the constructor returned, and each call returns
 * it or an error that it has raised.
 *
 * These are exported for libpartix-mpi.so, which has its own copy of the wrappers.
 */
#ifndef PARTIX_CORE_COMM_NAMING_H
#define PARTIX_CORE_COMM_NAMING_H

#include <mpi.h>

#include <partix/compiler.h>

/* The answer is the same on all members. */
PARTIX_API bool partix_comm_is_known(MPI_Comm handle);

/* After a constructor that all members of the parent call. Local. */
PARTIX_API int partix_comm_derive(int code, MPI_Comm parent, const MPI_Comm *child,
                                  const char *call);

/* Around a constructor that copies attributes, blocking or not. Local. The constructor is called
 * even if the first has failed, since the other members wait in it. */
PARTIX_API int partix_comm_begin_dup(MPI_Comm parent, const char *call);
PARTIX_API int partix_comm_end_dup(int begun, int code);

/* After a constructor whose callers are not all the members of one parent. Collective over the
 * child. The parent is MPI_COMM_NULL if there is none. */
PARTIX_API int partix_comm_agree(int code, MPI_Comm parent, const MPI_Comm *child,
                                 const char *call);

#endif
