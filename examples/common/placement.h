/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether each rank computes on a GPU or on CPU threads. */
#ifndef EXAMPLE_PLACEMENT_H
#define EXAMPLE_PLACEMENT_H

#include <mpi.h>

#include "arguments.h"

struct placement {
    bool on_gpu;   /* the current device */
    int threads;   /* if not on a GPU */
    int gpu_ranks; /* in the whole job */
    char description[320];
};

/* Collective. Returns an exit status, the same on all ranks, and has reported any but success. */
int placement_choose(MPI_Comm comm, const struct arguments *arguments, struct placement *placement);

/* Collective. A line for each rank. */
void placement_print(MPI_Comm comm, const struct placement *placement);

#endif
