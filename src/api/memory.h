/* SPDX-License-Identifier: BSD-3-Clause */
/* The implementation that the MPIX_ and MPI_ names of Alloc_mem and Free_mem share. */
#ifndef PARTIX_API_MEMORY_H
#define PARTIX_API_MEMORY_H

#include <mpi.h>
#include <stdbool.h>

/* Returned instead of an MPI code when the caller must pass the call on to the MPI library. */
enum { MEMORY_FOR_LIBRARY = -1 };

/* `shared` asks for memory that peers can map. The Info key partix_alloc_mem overrides it. */
int memory_alloc(const char *call, MPI_Aint size, MPI_Info info, void *baseptr, bool shared);
int memory_free(const char *call, void *base);

#endif
