/* SPDX-License-Identifier: BSD-3-Clause */
/* Start-up, failure and buffers for the host benchmarks. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <partix.h>

enum memory { MEMORY_MALLOC, MEMORY_ALLOC_MEM };

/* Starts MPI, insists on `ranks` ranks and returns this one's number. */
int job_start(int *argc, char ***argv, int ranks);

/* For a fault in the command line, which all ranks meet. */
_Noreturn void job_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a fault that one rank may meet alone. */
_Noreturn void job_fail(const char *reason);

/* Zeroed, so that no page is first touched under the clock. */
void *job_allocate(size_t bytes, enum memory memory);
void job_free(void *buffer, enum memory memory);

/* Keeps the core busy without a call into partix or MPI. */
void job_compute(double seconds);

#endif
