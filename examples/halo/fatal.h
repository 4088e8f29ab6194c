/* SPDX-License-Identifier: BSD-3-Clause */
/* Failures that one rank meets alone, and that end the whole job. */
#ifndef HALO_FATAL_H
#define HALO_FATAL_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void fatal(const char *what, const char *cause)
{
    fprintf(stderr, "halo: %s: %s\n", what, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

/* Zeroed memory. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fatal("out of memory", "try a smaller --size");
    return memory;
}

#endif
