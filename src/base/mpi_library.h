/* SPDX-License-Identifier: BSD-3-Clause */
/* Which MPI library this process has. It may be any, so no handle or constant is passed to it. */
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

/* The library whose header partix was compiled with. */
extern const char mpi_library_built_for[];

/* The one that partix's calls reach. */
const struct mpi_library *mpi_library_in_use(void);

/* Whether partix can run with the libraries that are loaded now. If not, says why. */
bool mpi_library_fits(char *cause, size_t size);

/* Ends the process with a message unless it can. */
void mpi_library_require_fit(void);

/* Ends the process with a message unless the library in use lacks this function. */
void mpi_library_require_absent(const char *function);

#endif
