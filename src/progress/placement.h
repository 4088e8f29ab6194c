/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the CPUs on which the progress thread runs. */
#ifndef PARTIX_PROGRESS_PLACEMENT_H
#define PARTIX_PROGRESS_PLACEMENT_H

#include "base/host.h"

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>

struct placement {
    cpu_set_t cpus; /* the thread's affinity */
    bool spare;     /* the thread can spin without taking a core from the application */
    bool crowded;   /* this host has more ranks than CPUs for them */
};

/* What each rank tells all others before UCX is opened. */
struct rank_place {
    struct host_id host;
    cpu_set_t cpus; /* the rank's affinity */
};

/* Collective. Fills in an entry for each rank. Returns whether any is on another host. */
bool placement_gather(MPI_Comm world, struct rank_place places[]);

/* Local. `places` is the result of placement_gather. */
struct placement placement_choose(MPI_Comm world, const struct rank_place places[]);

#endif
