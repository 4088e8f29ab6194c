/* SPDX-License-Identifier: BSD-3-Clause */
/* Identifies the MPI library that this process has loaded, and checks that partix was built for it.
 * The library may have another ABI, so this code passes it no MPI handle or constant. */
#ifndef PARTIX_BASE_MPI_LIBRARY_H
#define PARTIX_BASE_MPI_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

enum { MPI_LIBRARY_NAME_SIZE = 96, MPI_LIBRARY_CAUSE_SIZE = 1024 };

struct mpi_library {
    void *handle; /* for dlsym; NULL if MPI is not a shared library */
    const char *path;
    char name[MPI_LIBRARY_NAME_SIZE]; /* such as "MPICH 4.0.2" */
    int standard;                     /* 401 for MPI 4.1 */
};

/* The name of the library whose mpi.h partix was compiled with. */
extern const char mpi_library_built_for[];

/* The library that partix's MPI calls resolve to. */
const struct mpi_library *mpi_library_in_use(void);

/* Whether partix can run with the libraries loaded now. If not, writes the reason to `cause`. */
bool mpi_library_is_compatible(char *cause, size_t size);

/* Ends the process with a message unless mpi_library_is_compatible. */
void mpi_library_require_compatible(void);

/* Ends the process with a message if the library in use has this function. */
void mpi_library_require_absent(const char *function);

#endif
