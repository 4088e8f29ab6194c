/* SPDX-License-Identifier: BSD-3-Clause */
/* What the MPIX_ and the standard names of Alloc_mem and Free_mem have in common. */
#ifndef PARTIX_API_MEMORY_H
#define PARTIX_API_MEMORY_H

#include <mpi.h>
#include <stdbool.h>

/* Both calls return an MPI code, or this if the caller is to pass the call to the MPI library. */
enum { MEMORY_FOR_LIBRARY = -1 };

/* The Info key partix_alloc_mem overrides `shared`. */
int memory_alloc(const char *call, MPI_Aint size, MPI_Info info, void *baseptr, bool shared);
int memory_free(const char *call, void *base);

#endif
