/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the progress thread runs. */
#ifndef PARTIX_CORE_PLACEMENT_H
#define PARTIX_CORE_PLACEMENT_H

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>

struct placement {
    cpu_set_t cpus;
    bool spare;   /* the thread can spin without taking a core from the application */
    bool crowded; /* this host has more ranks than CPUs for them */
};

/* Collective. `host` has the ranks of `world` on this host. */
struct placement placement_choose(MPI_Comm world, MPI_Comm host);

#endif
