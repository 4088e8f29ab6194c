/* SPDX-License-Identifier: BSD-3-Clause */
#include "gpu/kernels.h"

namespace
{

/* Long enough for the other side to have turned its rounds over and to be polling again. */
constexpr unsigned PAUSE_NS = 20000;
constexpr int GRID = 512, THREADS = 512;

__device__ void send(const player &player, unsigned trip)
{
    message_write(player.buffers[OUT], player.words, message_serial(trip, player.answers),
                  threadIdx.x, blockDim.x);
    MPIX_Pready_block(0, player.prequests[OUT]);
}

__device__ void receive(const player &player, unsigned trip)
{
    MPIX_Parrived_wait_block(player.prequests[IN], 0);
    message_check(player.buffers[IN], player.words, message_serial(trip, !player.answers),
                  threadIdx.x, blockDim.x, player.verdict);
}

__global__ void rally(const __grid_constant__ player player, unsigned first, unsigned trips)
{
    unsigned last = first + trips - 1;
    for (unsigned trip = first; trip <= last; trip++) {
        if (player.answers)
            receive(player, trip);
        send(player, trip);
        bool restarts_in = trip != (player.answers ? last : first), restarts_out = trip != last;
        MPIX_Pnext_round_all_block(restarts_in + restarts_out,
                                   &player.prequests[restarts_out ? OUT : IN]);
        if (!player.answers)
            receive(player, trip);
    }
}

__global__ void timed_trips(player player, unsigned first, unsigned trips)
{
    stopwatch watch;
    for (unsigned trip = first; trip < first + trips; trip++) {
        if (!player.answers && threadIdx.x == 0)
            pause_for(PAUSE_NS);
        __syncthreads();
        watch.start();
        if (player.answers)
            receive(player, trip);
        send(player, trip);
        if (!player.answers)
            receive(player, trip);
        __syncthreads();
        watch.stop();
        if (trip + 1 < first + trips)
            MPIX_Pnext_round_all_block(2, player.prequests);
    }
    if (!player.answers && threadIdx.x == 0)
        player.verdict->trip_ns = watch.total_ns() / trips;
}

__global__ void timed_triggers(player player, unsigned trips)
{
    stopwatch watch;
    for (unsigned trip = 1; trip <= trips; trip++) {
        pause_for(PAUSE_NS);
        /* With no payload to check, the proof of a trip is that nothing arrives without a mark. */
        int early;
        MPIX_Parrived(player.prequests[IN], 0, &early);
        if (early)
            player.verdict->wrong = 1;
        watch.start();
        MPIX_Pready(0, player.prequests[OUT]);
        MPIX_Parrived_wait(player.prequests[IN], 0);
        watch.stop();
        if (trip < trips) {
            MPIX_Pnext_round(player.prequests[IN]);
            MPIX_Pnext_round(player.prequests[OUT]);
        }
    }
    player.verdict->trip_ns = watch.total_ns() / trips;
}

__global__ void timed_flags(volatile bare_flags *flags, bool fenced, unsigned trips,
                            volatile verdict *verdict)
{
    stopwatch watch;
    for (unsigned trip = 1; trip <= trips; trip++) {
        pause_for(PAUSE_NS);
        watch.start();
        if (fenced)
            asm volatile("fence.acq_rel.sys;" ::: "memory");
        flags->asked = trip;
        while (flags->answered != trip)
            continue;
        watch.stop();
    }
    verdict->trip_ns = watch.total_ns() / trips;
}

__global__ void relay(player player, bool checks, unsigned serial)
{
    if (checks)
        message_check(player.buffers[IN], player.words, serial - 1, threadIdx.x, blockDim.x,
                      player.verdict);
    message_write(player.buffers[OUT], player.words, serial, threadIdx.x, blockDim.x);
}

__global__ void mark_partitions(MPIX_Prequest prequest)
{
    MPIX_Pready_block(blockIdx.x, prequest);
}

__global__ void await_partitions(MPIX_Prequest prequest)
{
    MPIX_Parrived_wait_block(prequest, blockIdx.x);
}

__global__ void write_all(uint64_t *data, unsigned words, unsigned serial)
{
    message_write(data, words, serial, blockIdx.x * blockDim.x + threadIdx.x,
                  gridDim.x * blockDim.x);
}

__global__ void check_all(const uint64_t *data, unsigned words, unsigned serial,
                          volatile verdict *verdict)
{
    message_check(data, words, serial, blockIdx.x * blockDim.x + threadIdx.x,
                  gridDim.x * blockDim.x, verdict);
}

template <bool marks> __global__ void relax(plate plate)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float *cell = plate.from + size_t(y + 1) * PLATE_PITCH + x + PLATE_MARGIN;
    plate.to[cell - plate.from] = (cell[-1] + cell[1] + cell[-PLATE_PITCH] + cell[PLATE_PITCH]) / 4;
    if (marks && blockIdx.y == 0)
        MPIX_Pready_block(blockIdx.x, plate.edges[0]);
    if (marks && blockIdx.y == gridDim.y - 1)
        MPIX_Pready_block(blockIdx.x, plate.edges[1]);
}

template <typename... Kernels> void load(Kernels... kernels)
{
    cudaFuncAttributes attributes;
    (CUDA(cudaFuncGetAttributes(&attributes, kernels)), ...);
}

template <typename Kernel, typename... Arguments>
void launch(Kernel kernel, int blocks, int threads, cudaStream_t stream, Arguments... arguments)
{
    kernel<<<blocks, threads, 0, stream>>>(arguments...);
    CUDA(cudaGetLastError());
}

} // namespace

void kernels_load(void)
{
    load(rally, timed_trips, timed_triggers, timed_flags, relay, mark_partitions, await_partitions,
         write_all, check_all, relax<false>, relax<true>);
}

void launch_rally(const player *player, unsigned first, unsigned trips, cudaStream_t stream)
{
    launch(rally, 1, message_threads(player->words), stream, *player, first, trips);
}

void launch_timed_trips(const player *player, unsigned first, unsigned trips, cudaStream_t stream)
{
    launch(timed_trips, 1, message_threads(player->words), stream, *player, first, trips);
}

void launch_timed_triggers(const player *player, unsigned trips, cudaStream_t stream)
{
    launch(timed_triggers, 1, 1, stream, *player, trips);
}

void launch_timed_flags(volatile bare_flags *flags, bool fenced, unsigned trips,
                        volatile verdict *verdict, cudaStream_t stream)
{
    launch(timed_flags, 1, 1, stream, flags, fenced, trips, verdict);
}

void launch_relay(const player *player, bool checks, unsigned serial, cudaStream_t stream)
{
    launch(relay, 1, message_threads(player->words), stream, *player, checks, serial);
}

void launch_partitions(MPIX_Prequest prequest, bool sends, int partitions, cudaStream_t stream)
{
    launch(sends ? mark_partitions : await_partitions, partitions, THREADS, stream, prequest);
}

void launch_relax(const plate *plate, bool marks, cudaStream_t stream)
{
    const dim3 block(PLATE_STRIP, 4), grid(PLATE_CELLS / block.x, PLATE_CELLS / block.y);
    (marks ? relax<true> : relax<false>)<<<grid, block, 0, stream>>>(*plate);
    CUDA(cudaGetLastError());
}

void launch_write(uint64_t *data, unsigned words, unsigned serial, cudaStream_t stream)
{
    launch(write_all, GRID, THREADS, stream, data, words, serial);
}

void launch_check(const uint64_t *data, unsigned words, unsigned serial, volatile verdict *verdict,
                  cudaStream_t stream)
{
    launch(check_all, GRID, THREADS, stream, data, words, serial, verdict);
}
