/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/clocks.h"

#include "base/clock.h"

#include <limits.h>
#include <sys/stat.h>

#define ROUND_TRIPS 12

/* The ranks that read one clock: those of one host and time namespace. */
static MPI_Comm split_by_clock(MPI_Comm world)
{
    struct stat space;
    int colour = stat("/proc/self/ns/time", &space) == 0 ? (int)(space.st_ino & INT_MAX) : 0;
    MPI_Comm host, sharers;
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    PMPI_Comm_split(host, colour, 0, &sharers);
    PMPI_Comm_free(&host);
    return sharers;
}

static void tell_time(MPI_Comm leaders, int asker)
{
    /* Tell the asker to begin, so that its first round trip does not include waiting for its
     * turn. */
    PMPI_Send(NULL, 0, MPI_BYTE, asker, 0, leaders);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, asker, 0, leaders, MPI_STATUS_IGNORE);
        int64_t now = (int64_t)clock_ns();
        PMPI_Send(&now, 1, MPI_INT64_T, asker, 0, leaders);
    }
}

/* Rank 0 reads its clock within each round trip, which bounds the offset from both sides. */
static struct clock_reading ask_time(MPI_Comm leaders)
{
    int64_t least = INT64_MIN, most = INT64_MAX, after = 0;
    PMPI_Recv(NULL, 0, MPI_BYTE, 0, 0, leaders, MPI_STATUS_IGNORE);
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        int64_t before = (int64_t)clock_ns(), theirs;
        PMPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &theirs, 1, MPI_INT64_T, 0, 0, leaders,
                      MPI_STATUS_IGNORE);
        after = (int64_t)clock_ns();
        least = theirs - after > least ? theirs - after : least;
        most = theirs - before < most ? theirs - before : most;
    }
    /* Clocks count from boot, so two that agree within the error are taken to be the same clock, as
     * in containers on one host. */
    int64_t offset = least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
    return (struct clock_reading){after, offset,
                                  most - offset > offset - least ? most - offset : offset - least};
}

/* Ranks that share a clock share the reading, so their events keep their exact order. */
static struct clock_reading take_reading(MPI_Comm world)
{
    MPI_Comm sharers = split_by_clock(world), leaders;
    int rank, ranks;
    PMPI_Comm_rank(sharers, &rank);
    PMPI_Comm_split(world, rank == 0 ? 0 : MPI_UNDEFINED, 0, &leaders);
    struct clock_reading reading = {(int64_t)clock_ns(), 0, 0};
    if (leaders != MPI_COMM_NULL) {
        PMPI_Comm_rank(leaders, &rank);
        PMPI_Comm_size(leaders, &ranks);
        for (int asker = 1; rank == 0 && asker < ranks; asker++)
            tell_time(leaders, asker);
        if (rank != 0)
            reading = ask_time(leaders);
        PMPI_Comm_free(&leaders);
    }
    PMPI_Bcast(&reading, sizeof reading, MPI_BYTE, 0, sharers);
    PMPI_Comm_free(&sharers);
    return reading;
}

struct clocks clocks_begin(MPI_Comm world)
{
    struct clocks clocks = {.origin = (int64_t)clock_ns()};
    PMPI_Bcast(&clocks.origin, 1, MPI_INT64_T, 0, world);
    clocks.first = take_reading(world);
    return clocks;
}

void clocks_end(struct clocks *clocks, MPI_Comm world)
{
    clocks->last = take_reading(world);
}

uint64_t clocks_convert(const struct clocks *clocks, uint64_t local)
{
    const struct clock_reading *first = &clocks->first, *last = &clocks->last;
    double share =
        (double)((int64_t)local - first->local) / (double)(last->local - first->local + 1);
    int64_t drift = (int64_t)(share * (double)(last->offset - first->offset));
    int64_t time = (int64_t)local + first->offset + drift - clocks->origin;
    return time > 0 ? (uint64_t)time : 0;
}
