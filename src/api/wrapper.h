/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For functions that take over an MPI call.
 *
 * libpartix-mpi.so takes over the PMPI_ name too, because Fortran bindings and profilers call that
 * one. So a wrapper cannot reach the MPI library by calling it.
 */
#ifndef PARTIX_API_WRAPPER_H
#define PARTIX_API_WRAPPER_H

#include <mpi.h>

#include <partix/compiler.h>

/* The MPI library's own definition of a symbol. Exported for libpartix-mpi.so. */
PARTIX_API void *partix_library_symbol(const char *name);

/* Ends the process if the MPI library has this function, which libpartix-mpi.so would have had to
 * take over. */
PARTIX_API void partix_library_forbid(const char *name);

/* LIBRARY(MPI_Init)(argc, argv) calls the MPI library, after a symbol look-up. ALSO_PMPI(MPI_Init)
 * follows the wrapper's definition. */
#ifdef PARTIX_WRAP_PMPI
void *library_symbol(const char *name);
#define LIBRARY(name) ((__typeof__(&(name)))library_symbol("P" #name))
#define ALSO_PMPI(name) PARTIX_API __typeof__(name) P##name __attribute__((alias(#name)))
#else
#define LIBRARY(name) ((__typeof__(&(name)))partix_library_symbol("P" #name))
#define ALSO_PMPI(name) __typeof__(name) P##name
#endif

#endif
