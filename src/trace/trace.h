/* SPDX-License-Identifier: BSD-3-Clause */
/* The job's trace file. One rank writes it, from the chunks that the others send in turn. */
#ifndef PARTIX_TRACE_TRACE_H
#define PARTIX_TRACE_TRACE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* Collective. Only the rank `writer` uses `path`. A rank that fails writes the reason to
 * `cause`. */
void trace_open(MPI_Comm world, int writer, const char *path, char *cause, size_t size);

/* Writes the file. Collective, once all tracks are closed. Reports a failure on stderr. */
void trace_write(void);

/* Local. This and trace_write do nothing unless trace_open was called. */
void trace_close(void);

#endif
