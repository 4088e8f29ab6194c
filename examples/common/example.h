/* SPDX-License-Identifier: BSD-3-Clause */
/* What the halo and scan programs both need around their subject. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, EXIT_NO_GPU = 77 };

/* A pair takes up to three rounds to settle on its route. */
enum { SETTLING_ROUNDS = 3 };

/* Each program defines it. It starts every message. */
extern const char example_name[];

/* Starts MPI, and returns the rank. */
int example_init(int *argc, char ***argv);

/* For a failure that one rank meets alone: ends the whole job. */
_Noreturn void fatal(const char *what, const char *cause);

/* For a fault that all ranks know of: reports it once, and returns the status. */
int refuse(int status, const char *reason);

/* Zeroed memory. */
void *allocate(size_t count, size_t size);

/* Collective. A run's time is that of its slowest rank, in microseconds. */
double timer_start(MPI_Comm comm);
double timer_stop(MPI_Comm comm, double start);

#endif
