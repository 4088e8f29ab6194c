/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the watchdog, the trace and the route report on and off. */
#ifndef PARTIX_TRACE_DIAGNOSTICS_H
#define PARTIX_TRACE_DIAGNOSTICS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Collective. What one rank's settings ask for, all ranks do. A rank that fails says why. */
void diagnostics_open(MPI_Comm world, char *cause, size_t size);

/* Whether every request needs a guard: the watchdog reads under it, and it closes the quick paths,
 * which record nothing. */
bool diagnostics_needs_guards(void);

#endif
