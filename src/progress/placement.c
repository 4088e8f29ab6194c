/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds a CPU for the progress thread from the bindings of all ranks on the host. */
#include "progress/placement.h"

#include "base/collective.h"
#include "base/settings.h"

#include <stdio.h>
#include <unistd.h>

/* The n-th CPU of a non-empty set, with n taken modulo the size of the set. */
static cpu_set_t nth_cpu(const cpu_set_t *set, int n)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    n %= CPU_COUNT(set);
    for (size_t cpu = 0; CPU_COUNT(&one) == 0; cpu++) {
        if (CPU_ISSET(cpu, set) && n-- == 0)
            CPU_SET(cpu, &one);
    }
    return one;
}

/* Whether the cgroup allows `cpus`. Only an attempt can tell, so the affinity is then reset to
 * `own`. */
static bool may_run_on(const cpu_set_t *cpus, const cpu_set_t *own)
{
    if (sched_setaffinity(0, sizeof *cpus, cpus) != 0)
        return false;
    sched_setaffinity(0, sizeof *own, own);
    return true;
}

bool placement_gather(MPI_Comm world, struct rank_place places[])
{
    int rank, ranks;
    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &ranks);
    places[rank] = (struct rank_place){.host = host_identify()};
    sched_getaffinity(0, sizeof places->cpus, &places[rank].cpus);
    collective_gather(places, sizeof *places, world);
    bool any_remote = false;
    for (int other = 0; other < ranks; other++)
        any_remote = any_remote || host_is_remote(&places[rank].host, &places[other].host);
    return any_remote;
}

struct placement placement_choose(MPI_Comm world, const struct rank_place places[])
{
    int world_rank, world_ranks;
    PMPI_Comm_rank(world, &world_rank);
    PMPI_Comm_size(world, &world_ranks);
    cpu_set_t own = places[world_rank].cpus, taken, allowed, unused;
    CPU_ZERO(&taken);
    CPU_ZERO(&allowed);
    sched_getaffinity(getppid(), sizeof allowed, &allowed);

    int rank = 0, ranks = 0; /* on this host */
    for (int other = 0; other < world_ranks; other++) {
        if (host_same_kernel(&places[world_rank].host, &places[other].host)) {
            CPU_OR(&taken, &taken, &places[other].cpus);
            rank += other < world_rank;
            ranks++;
        }
    }

    /* CPUs that the launcher may use, and to which it has bound no rank. */
    CPU_OR(&unused, &allowed, &taken);
    CPU_XOR(&unused, &unused, &taken);

    struct placement placement = {.cpus = own,
                                  .spare = CPU_COUNT(&own) >= 2 && CPU_COUNT(&taken) >= 2 * ranks,
                                  .crowded = CPU_COUNT(&taken) < ranks};
    if (settings.placement == PLACE_LISTED) {
        cpu_set_t listed = nth_cpu(&settings.progress_cpus, rank);
        if (!may_run_on(&listed, &own)) {
            (void)fprintf(stderr,
                          "partix: warning: rank %d cannot use its CPU of PARTIX_PROGRESS_CPU, so "
                          "its progress thread keeps the rank's binding\n",
                          world_rank);
            return placement;
        }
        placement.cpus = listed;
        CPU_AND(&unused, &placement.cpus, &taken);
        placement.spare = CPU_COUNT(&settings.progress_cpus) >= ranks &&
                          (CPU_COUNT(&unused) == 0 || placement.spare);
    } else if (settings.placement == PLACE_AUTO && CPU_COUNT(&unused) >= ranks) {
        placement.cpus = unused;
        placement.spare = true;
    }
    return placement;
}
