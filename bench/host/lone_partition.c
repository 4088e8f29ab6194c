/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The time that one marked partition takes to a polling receiver, while the sender computes and
 * the other partitions stay unmarked. Both ranks must be on one host, to share a clock and
 * the word that tells the sender when to stop.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "job.h"
#include "support/measure.h"

enum { PARTITIONS = 16, LONE = 5, WARM_UP_ROUNDS = 3, SAMPLES = 200, SENDER = 0, RECEIVER = 1 };

static const double HEAD_START_SECONDS = 50e-6; /* for the receiver to begin polling */
static const double PATIENCE_SECONDS = 20e-3;

/* MPIX_Alloc_mem does not share small allocations. */
enum { BUFFER_BYTES = 1 << 20 };

/* In memory that both ranks map: when the partition arrived, or 0. */
static _Atomic double *arrival_time;

struct trial {
    const char *route;
    int partition_bytes;
    bool flags; /* mark and poll through Prequests */
};

struct side {
    const struct trial *trial;
    unsigned char *buffer;
    unsigned char *lone;
    MPIX_Request request;
    MPIX_Prequest prequest;
};

static void mark(const struct side *side, int partition)
{
    if (side->trial->flags)
        MPIX_Pready(partition, side->prequest);
    else
        MPIX_Pready(partition, side->request);
}

/* Computes until the partition arrives, or patience ends. Returns the time of the mark. */
static double send_round(const struct side *side, unsigned char value)
{
    memset(side->lone, value, (size_t)side->trial->partition_bytes);
    job_compute(HEAD_START_SECONDS);
    double marked = bench_now();
    mark(side, LONE);
    while (atomic_load(arrival_time) == 0 && bench_now() - marked < PATIENCE_SECONDS)
        continue;
    for (int partition = 0; partition < PARTITIONS; partition++)
        if (partition != LONE)
            mark(side, partition);
    return marked;
}

static void receive_round(const struct side *side, unsigned char value)
{
    for (int flag = 0; !flag;) {
        if (side->trial->flags)
            MPIX_Parrived(side->prequest, LONE, &flag);
        else
            MPIX_Parrived(side->request, LONE, &flag);
    }
    atomic_store(arrival_time, bench_now());
    for (int i = 0; i < side->trial->partition_bytes; i++)
        if (side->lone[i] != value)
            job_fail("received wrong data");
}

/* The result means something on the sender only. */
static double time_round(int rank, struct side *side, int round)
{
    double marked = 0;

    if (rank == SENDER)
        atomic_store(arrival_time, 0);
    MPIX_Start(&side->request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == SENDER)
        marked = send_round(side, (unsigned char)round);
    else
        receive_round(side, (unsigned char)round);
    MPIX_Wait(&side->request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return atomic_load(arrival_time) - marked;
}

static enum memory memory_for(const struct trial *trial)
{
    return strcmp(trial->route, "mapped") == 0 ? MEMORY_ALLOC_MEM : MEMORY_MALLOC;
}

static struct side open_side(int rank, const struct trial *trial)
{
    struct side side = {.trial = trial};
    MPI_Info info;

    side.buffer = job_allocate(BUFFER_BYTES, memory_for(trial));
    side.lone = side.buffer + (ptrdiff_t)trial->partition_bytes * LONE;
    MPI_Info_create(&info);
    MPI_Info_set(info, "partix_route", trial->route);
    if (rank == SENDER)
        MPIX_Psend_init(side.buffer, PARTITIONS, trial->partition_bytes, MPI_BYTE, RECEIVER, 0,
                        MPI_COMM_WORLD, info, &side.request);
    else
        MPIX_Precv_init(side.buffer, PARTITIONS, trial->partition_bytes, MPI_BYTE, SENDER, 0,
                        MPI_COMM_WORLD, info, &side.request);
    MPI_Info_free(&info);
    if (trial->flags)
        MPIX_Prequest_create(side.request, &side.prequest);
    return side;
}

static void close_side(struct side *side)
{
    if (side->trial->flags)
        MPIX_Prequest_free(&side->prequest);
    MPIX_Request_free(&side->request);
    job_free(side->buffer, memory_for(side->trial));
}

static void report(int rank, struct trial trial)
{
    struct side side = open_side(rank, &trial);
    double seconds[SAMPLES];
    int in_time = 0;

    for (int round = -WARM_UP_ROUNDS; round < 0; round++)
        time_round(rank, &side, round);
    for (int round = 0; round < SAMPLES; round++) {
        seconds[round] = time_round(rank, &side, round);
        in_time += seconds[round] < PATIENCE_SECONDS;
    }
    if (rank == SENDER)
        printf("%-13s%8d  %-10s%10.2f%10.2f%14d/%d\n", partix_request_route(side.request),
               trial.partition_bytes, trial.flags ? "Prequest" : "request",
               1e6 * bench_percentile(seconds, SAMPLES, 50),
               1e6 * bench_percentile(seconds, SAMPLES, 99), in_time, SAMPLES);
    close_side(&side);
}

static MPI_Win share_arrival_time(void)
{
    MPI_Win window;
    MPI_Aint bytes = sizeof *arrival_time;
    int unit = 1;

    MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &arrival_time, &window);
    MPI_Win_shared_query(window, RECEIVER, &bytes, &unit, &arrival_time);
    return window;
}

int main(int argc, char **argv)
{
    static const int sizes[] = {64, BUFFER_BYTES / PARTITIONS};

    int rank = job_start(&argc, &argv, 2);
    if (argc < 2)
        job_refuse("name one or more routes: auto, staged, single-copy, mapped, network");
    MPI_Win window = share_arrival_time();

    if (rank == SENDER) {
        printf("One of %d partitions while the sender computes for up to %g ms, in us\n",
               PARTITIONS, 1e3 * PATIENCE_SECONDS);
        printf("%-13s%8s  %-10s%10s%10s%18s\n", "route", "bytes", "handle", "median", "p99",
               "while computing");
    }
    for (int i = 1; i < argc; i++) {
        for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
            report(rank, (struct trial){argv[i], sizes[size], .flags = false});
            report(rank, (struct trial){argv[i], sizes[size], .flags = true});
        }
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
