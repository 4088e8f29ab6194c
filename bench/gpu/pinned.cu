/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Kernel-to-kernel ping-pong on pinned buffers, in the calls that MPI-ACX has too, so that this
 * file builds against either library. One rank sends to itself; of two, the second answers on the
 * CPU.
 *
 * Those calls cannot start a round from a kernel. So for the "trip" figure the host starts and
 * completes each round while the kernels wait, and the kernel times only the way there and back.
 */
#include <mpi-acx.h>

#include "gpu/message.h"
#include "support/measure.h"

namespace
{

enum { OUT, IN };
enum { TRIPS = 100, REPETITIONS = 5 };

/* Long enough for the libraries' handshakes after Start, and for the answerer to be polling. */
constexpr double SETTLE_SECONDS = 30e-6;
constexpr unsigned HEAD_START_NS = 4000;

struct control {
    alignas(128) unsigned started; /* the latest trip that the host has started */
    alignas(128) unsigned finished[2];
    alignas(128) struct verdict verdict;
};

struct player {
    MPIX_Prequest prequests[2];
    uint64_t *buffers[2];
    unsigned words;
    bool answers;
    volatile struct control *control;
};

/* partix's calls order the payload themselves. MPI-ACX leaves that to the program. */
__device__ void order_payload()
{
#ifndef PARTIX_H
    __threadfence_system();
#endif
}

__device__ void send(const player &player, unsigned trip)
{
    message_write(player.buffers[OUT], player.words, message_serial(trip, player.answers),
                  threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0) {
        order_payload();
        MPIX_Pready(0, player.prequests[OUT]);
    }
}

__device__ void receive(const player &player, unsigned trip)
{
    if (threadIdx.x == 0) {
        for (int flag = 0; !flag;)
            MPIX_Parrived(player.prequests[IN], 0, &flag);
        order_payload();
    }
    __syncthreads();
    message_check(player.buffers[IN], player.words, message_serial(trip, !player.answers),
                  threadIdx.x, blockDim.x, &player.control->verdict);
    __syncthreads();
}

__global__ void play(player player, unsigned first, unsigned trips, bool paced)
{
    stopwatch watch;
    for (unsigned trip = first; trip < first + trips; trip++) {
        if (paced && threadIdx.x == 0) {
            while (player.control->started != trip)
                continue;
            __threadfence_system();
            if (!player.answers)
                pause_for(HEAD_START_NS);
        }
        __syncthreads();
        watch.start();
        if (player.answers)
            receive(player, trip);
        send(player, trip);
        if (!player.answers)
            receive(player, trip);
        watch.stop();
        if (paced && threadIdx.x == 0)
            player.control->finished[player.answers] = trip;
    }
    if (paced && !player.answers && threadIdx.x == 0)
        player.control->verdict.trip_ns = watch.total_ns() / trips;
}

/* The players of this rank: both, the first, or (on the CPU) the second. */
struct table {
    int rank, ranks, count;
    player players[2];
    MPIX_Request requests[4];
    cudaStream_t streams[2];
    volatile struct control *control;
    unsigned next_trip;
};

void set_up_players(table &table, unsigned words)
{
    size_t bytes = words * sizeof(uint64_t);
    int peer = table.ranks - 1 - table.rank;
    for (int i = 0; i < table.count; i++) {
        player &player = table.players[i];
        player.words = words;
        player.answers = i + table.rank;
        player.control = table.control;
        for (uint64_t *&buffer : player.buffers)
            if (table.rank == 0)
                CUDA(cudaHostAlloc(&buffer, bytes, cudaHostAllocMapped));
            else
                buffer = new uint64_t[words];
        MPIX_Request *requests = &table.requests[2 * i];
        MPIX_Psend_init(player.buffers[OUT], 1, bytes, MPI_BYTE, peer, player.answers,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &requests[OUT]);
        MPIX_Precv_init(player.buffers[IN], 1, bytes, MPI_BYTE, peer, !player.answers,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &requests[IN]);
        for (int way = OUT; way <= IN && table.rank == 0; way++)
            MPIX_Prequest_create(requests[way], &player.prequests[way]);
    }
}

void unseat(table &table)
{
    for (int i = 0; i < 2 * table.count; i++) {
        player &player = table.players[i / 2];
        if (table.rank == 0)
            MPIX_Prequest_free(&player.prequests[i % 2]);
        MPIX_Request_free(&table.requests[i]);
        if (table.rank == 0)
            CUDA(cudaFreeHost(player.buffers[i % 2]));
        else
            delete[] player.buffers[i % 2];
    }
}

void launch(const table &table, unsigned trips, bool paced)
{
    for (int i = table.count - 1; i >= 0; i--) {
        const player &player = table.players[i];
        int threads = message_threads(player.words);
        play<<<1, threads, 0, table.streams[i]>>>(player, table.next_trip, trips, paced);
        CUDA(cudaGetLastError());
    }
}

void synchronize(const table &table)
{
    for (int i = 0; i < table.count; i++)
        CUDA(cudaStreamSynchronize(table.streams[i]));
    verdict_check(&table.control->verdict);
}

void answer_on_cpu(table &table)
{
    const player &player = table.players[0];
    for (int flag = 0; !flag;)
        MPIX_Parrived(&table.requests[IN], 0, &flag);
    message_check_cpu(player.buffers[IN], player.words, message_serial(table.next_trip, false));
    message_write_cpu(player.buffers[OUT], player.words, message_serial(table.next_trip, true));
    MPIX_Pready(0, &table.requests[OUT]);
}

void complete_trip(table &table)
{
    MPI_Status statuses[4];
    MPIX_Waitall(2 * table.count, table.requests, statuses);
    table.next_trip++;
}

void release_kernels(const table &table)
{
    for (double start = bench_now(); bench_now() - start < SETTLE_SECONDS;)
        continue;
    __atomic_store_n(&table.control->started, table.next_trip, __ATOMIC_RELEASE);
    for (int i = 0; i < table.count; i++)
        while (table.control->finished[i] != table.next_trip)
            continue;
}

/* Both of these return microseconds one way, on rank 0. */

double time_trips(table &table)
{
    if (table.rank == 0)
        launch(table, TRIPS, true);
    for (int i = 0; i < TRIPS; i++) {
        MPIX_Startall(2 * table.count, table.requests);
        MPI_Barrier(MPI_COMM_WORLD);
        if (table.rank == 0)
            release_kernels(table);
        else
            answer_on_cpu(table);
        complete_trip(table);
    }
    if (table.rank != 0)
        return 0;
    synchronize(table);
    return table.control->verdict.trip_ns / 2000;
}

double time_launches(table &table)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    for (int i = 0; i < TRIPS; i++) {
        MPIX_Startall(2 * table.count, table.requests);
        if (table.rank == 0) {
            launch(table, 1, false);
            synchronize(table);
        } else {
            answer_on_cpu(table);
        }
        complete_trip(table);
    }
    return 1e6 * (bench_now() - start) / (2 * TRIPS);
}

double median_of(double (*measure)(table &), table &table)
{
    double times[REPETITIONS];
    measure(table);
    for (double &time : times)
        time = measure(table);
    return bench_median(times, REPETITIONS);
}

void print_line(const table &table, const char *label, const double times[MESSAGE_SIZES])
{
    printf("pinned, %s, %s, us one way:", table.ranks == 1 ? "self" : "CPU peer", label);
    for (int i = 0; i < MESSAGE_SIZES; i++)
        printf("  %d B %.2f", message_bytes[i], times[i]);
    printf("  [no target]\n");
}

} // namespace

int main(int argc, char **argv)
{
    table table = {};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &table.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &table.ranks);
    require_gpu(table.rank, table.ranks);
    table.count = table.ranks == 1 ? 2 : 1;
    table.next_trip = 1;
    if (table.rank == 0) {
        control *shared;
        CUDA(cudaHostAlloc(&shared, sizeof(*shared), cudaHostAllocMapped));
        *shared = {};
        table.control = shared;
        for (cudaStream_t &stream : table.streams)
            CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
    REQUIRE(MPIX_Init() == MPI_SUCCESS, "MPIX_Init");

    double trips[MESSAGE_SIZES], launches[MESSAGE_SIZES];
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        set_up_players(table, message_bytes[i] / sizeof(uint64_t));
        launches[i] = median_of(time_launches, table);
        trips[i] = median_of(time_trips, table);
        unseat(table);
    }
    if (table.rank == 0) {
        print_line(table, "trip", trips);
        print_line(table, "launch per round", launches);
        fflush(stdout);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Finalize();
    MPI_Finalize();
    return EXIT_SUCCESS;
}
