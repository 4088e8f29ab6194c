/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the watchdog, the trace and the route report on and off. */
#ifndef PARTIX_TRACE_DIAGNOSTICS_H
#define PARTIX_TRACE_DIAGNOSTICS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Collective. A diagnostic that any rank's settings ask for is turned on for all ranks. A rank that
 * fails writes the reason to `cause`. */
void diagnostics_open(MPI_Comm world, char *cause, size_t size);

/* Whether every request needs a guard. The watchdog reads requests under their guards. Tracing
 * needs them because a guard disables the fast paths, which record no events. */
bool diagnostics_needs_guards(void);

#endif
