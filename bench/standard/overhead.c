/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the standard names cost over the MPIX_ names: mpiexec -n 2 -bind-to core standard-overhead
 *
 * Both sets of names drive the same requests, in turns. A round is one send and its receive: half a
 * ping-pong on two ranks, and a send to oneself on one.
 */
#include <stdio.h>
#include <string.h>

#include <partix-mpi.h>

#include "support/measure.h"

enum { SEND, RECEIVE, REPETITIONS = 201 };

struct pair {
    int partitions;
    int rounds;
    MPI_Request standard[2];
    MPIX_Request mpix[2];
};

static int rank;
static int size;

/* A macro, so that both versions make direct calls as a program would. */
#define DEFINE_PING_PONG(name, API, requests)                                                      \
    static double name(void *context)                                                              \
    {                                                                                              \
        struct pair *pair = context;                                                               \
        MPI_Barrier(MPI_COMM_WORLD);                                                               \
        double start = bench_now();                                                                \
        for (int round = 0; round < pair->rounds; round++) {                                       \
            bool sends = round % size == rank;                                                     \
            bool receives = (round + 1) % size == rank;                                            \
            if (receives)                                                                          \
                API##_Start(&pair->requests[RECEIVE]);                                             \
            if (sends) {                                                                           \
                API##_Start(&pair->requests[SEND]);                                                \
                for (int i = 0; i < pair->partitions; i++)                                         \
                    API##_Pready(i, pair->requests[SEND]);                                         \
                API##_Wait(&pair->requests[SEND], MPI_STATUS_IGNORE);                              \
            }                                                                                      \
            if (receives)                                                                          \
                API##_Wait(&pair->requests[RECEIVE], MPI_STATUS_IGNORE);                           \
        }                                                                                          \
        return (bench_now() - start) * 1e9 / pair->rounds;                                         \
    }

DEFINE_PING_PONG(with_standard_names, MPI, standard)
DEFINE_PING_PONG(with_mpix_names, MPIX, mpix)

static void measure(int partitions, int bytes, int rounds)
{
    size_t total = (size_t)partitions * (size_t)bytes;
    char *buffers = malloc(2 * total);
    if (!buffers) {
        perror("malloc");
        exit(EXIT_FAILURE);
    }
    memset(buffers, 1, 2 * total);

    int peer = size - 1 - rank;
    struct pair pair = {.partitions = partitions, .rounds = rounds};
    MPI_Psend_init(buffers, partitions, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &pair.standard[SEND]);
    MPI_Precv_init(buffers + total, partitions, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &pair.standard[RECEIVE]);
    for (int i = 0; i < 2; i++)
        pair.mpix[i] = partix_request_from_mpi(pair.standard[i]);

    with_standard_names(&pair);
    struct bench_comparison result =
        bench_compare((struct bench_task){with_standard_names, &pair},
                      (struct bench_task){with_mpix_names, &pair}, REPETITIONS);
    double share = 1 / result.speedup - 1;
    double extra = share * result.baseline;
    if (rank == 0)
        printf("%5d x %-6d %10.0f %10.0f %+9.0f %+7.1f%%  %s\n", partitions, bytes, result.baseline,
               result.subject, extra, 100 * share, share <= 0.1 || extra <= 20 ? "met" : "MISSED");

    for (int i = 0; i < 2; i++)
        MPI_Request_free(&pair.standard[i]);
    free(buffers);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 2) {
        fputs("run this on one or two ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    if (rank == 0)
        printf("Nanoseconds per round. Target: at most 10%% or 20 ns more.\n%-14s %10s %10s %18s\n",
               "parts x bytes", "MPIX_", "MPI_", "difference");
    measure(1, 8, 2000);
    measure(16, 64, 1000);
    measure(1024, 64, 50);
    measure(16, 4096, 100);
    measure(16, 65536, 10);
    return MPI_Finalize();
}
