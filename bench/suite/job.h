/* SPDX-License-Identifier: BSD-3-Clause */
/* The ranks of a run: start-up, pairs, failure and the watchdog. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIT_USAGE = 2, EXIT_NO_GPU = 77 };

struct job {
    int rank;
    int ranks;
    int local_rank;
    int partner; /* oneself in a job of one rank; MPI_PROC_NULL for the odd one out in others */
    bool leads;  /* the sender of its pair, in the patterns that have one */
    bool partner_is_remote;
};

extern struct job job;

void job_start(int *argc, char ***argv, bool thread_multiple);

/* For a fault that all ranks meet. */
_Noreturn void job_refuse(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For a fault that one rank may meet alone. */
_Noreturn void job_fail(const char *reason);

/* Names what the rank does, for the message after a failure, a crash or a hang. */
void job_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the run unless it is called again in time. 0 turns it off. */
void job_watch(unsigned seconds);

/* Zeroed. */
void *job_allocate(size_t count, size_t size);

/* Returns once the partner has called it too. */
void job_meet_partner(void);

/* Both partners call it, often enough that their clocks do not drift apart. */
void job_align_clocks(void);

/* Replaces the leader's times with its partner's, on the leader's own clock. */
void job_times_to_leader(double *times, int count);

/* Keeps the core busy, without a call into partix or MPI. */
void job_compute_until(double time);

#endif
