/* SPDX-License-Identifier: BSD-3-Clause */
/* Flattens an MPI datatype into a layout, which can be read without calling MPI. */
#ifndef PARTIX_DATATYPE_DATATYPE_H
#define PARTIX_DATATYPE_DATATYPE_H

#include <mpi.h>
#include <partix/detail/layout.h>

/* Describes `count` elements of `type` in a layout that the caller frees with free(). Returns an
 * MPI error class and, if that is not MPI_SUCCESS, a static text in `cause`. */
int datatype_flatten(MPI_Datatype type, uint64_t count, struct partix_layout **layout,
                     const char **cause);

#endif
