/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernels.h"

namespace
{

constexpr int THREADS = 256;
constexpr int MAX_BLOCKS = 32;
constexpr int BATCH = 3;

/* The threads that handle a partition together. */
struct team {
    int id, count;
    unsigned lane, size;
};

__device__ team team_of(enum form form)
{
    unsigned size = form == FORM_THREAD ? 1 : form == FORM_WARP ? warpSize : blockDim.x;
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    return {int(thread / size), int(gridDim.x * blockDim.x / size), thread % size, size};
}

__host__ __device__ int partitions_of(const job &job)
{
    return (job.partitions - job.first + job.step - 1) / job.step;
}

__device__ void note(const job &job, int code)
{
    if (code != MPI_SUCCESS)
        job.report->error = code;
}

/* Later rounds go untraced, so that long runs have no stores that could hide a missing fence. */
__device__ void trace(const job &job, const team &team, unsigned round, int partition,
                      call_state state)
{
    if (team.lane == 0 && round < 1000 && job.form != FORM_SILENT)
        job.report->calls[partition] = state;
}

/* Writes or checks one sharer's slice, with ordinary accesses that caches may serve. */
__device__ void visit(const job &job, const team &team, unsigned round, int partition, int sharer)
{
    if (!job.data)
        return;
    uint64_t bytes = job.partition_bytes;
    uint32_t begin = partition * bytes + bytes * sharer / job.sharers;
    uint32_t end = partition * bytes + bytes * (sharer + 1) / job.sharers;
    for (uint32_t position = begin + team.lane; position < end; position += team.size) {
        unsigned char *byte = job.data + placement_offset(&job.placement, position);
        if (job.sends) {
            *byte = test_byte(round, position);
        } else if (unsigned char found = *byte; found != test_byte(round, position)) {
            job.report->wrong = uint64_t(position) << 32 | round << 8 | found;
            return;
        }
    }
}

__device__ int mark_alone(const job &job, int partition)
{
    return job.sharers == 1 ? MPIX_Pready(partition, job.prequest)
                            : MPIX_Pcontribute(partition, job.sharers, job.prequest);
}

__device__ int mark(const job &job, int partition)
{
    switch (job.form) {
    case FORM_LEADER:
        __syncthreads();
        if (threadIdx.x != 0)
            return MPI_SUCCESS;
        [[fallthrough]];
    case FORM_THREAD:
        return mark_alone(job, partition);
    case FORM_WARP:
        return job.sharers == 1 ? MPIX_Pready_warp(partition, job.prequest)
                                : MPIX_Pcontribute_warp(partition, job.sharers, job.prequest);
    case FORM_BLOCK:
        return job.sharers == 1 ? MPIX_Pready_block(partition, job.prequest)
                                : MPIX_Pcontribute_block(partition, job.sharers, job.prequest);
    default:
        return MPI_SUCCESS;
    }
}

__device__ void await_alone(const job &job, int partition)
{
    if (!job.polls)
        return note(job, MPIX_Parrived_wait(job.prequest, partition));
    for (int flag = 0; !flag;)
        note(job, MPIX_Parrived(job.prequest, partition, &flag));
}

__device__ void await(const job &job, int partition)
{
    switch (job.form) {
    case FORM_THREAD:
    case FORM_LEADER:
        if (job.form == FORM_THREAD || threadIdx.x == 0)
            await_alone(job, partition);
        if (job.form == FORM_LEADER)
            __syncthreads();
        break;
    case FORM_WARP:
        if (!job.polls)
            return note(job, MPIX_Parrived_wait_warp(job.prequest, partition));
        for (int flag = 0; !flag;)
            note(job, MPIX_Parrived_warp(job.prequest, partition, &flag));
        break;
    case FORM_BLOCK:
        if (!job.polls)
            return note(job, MPIX_Parrived_wait_block(job.prequest, partition));
        for (int flag = 0; !flag;)
            note(job, MPIX_Parrived_block(job.prequest, partition, &flag));
        break;
    default:
        break;
    }
}

template <bool sends> __device__ void handle_partitions(const job &job, unsigned round)
{
    team team = team_of(job.form);
    int count = partitions_of(job);
    for (int item = team.id; item < count * job.sharers; item += team.count) {
        int partition = job.first + item % count * job.step;
        if (sends)
            visit(job, team, round, partition, item / count);
        trace(job, team, round, partition, CALL_ENTERED);
        if (sends)
            note(job, mark(job, partition));
        else
            await(job, partition);
        if (!sends)
            visit(job, team, round, partition, item / count);
        trace(job, team, round, partition, CALL_RETURNED);
    }
}

__device__ void send_batches(const job &job, unsigned round)
{
    team team = team_of(job.form);
    for (int low = team.id * BATCH; low < job.partitions; low += team.count * BATCH) {
        int length = min(BATCH, job.partitions - low);
        int descending[BATCH];
        for (int i = 0; i < length; i++) {
            descending[i] = low + length - 1 - i;
            visit(job, team, round, low + i, 0);
            trace(job, team, round, low + i, CALL_ENTERED);
        }
        __syncthreads();
        if (team.lane == 0)
            note(job, job.form == FORM_RANGE
                          ? MPIX_Pready_range(low, low + length - 1, job.prequest)
                          : MPIX_Pready_list(length, descending, job.prequest));
        for (int i = 0; i < length; i++)
            trace(job, team, round, low + i, CALL_RETURNED);
    }
}

__device__ void next_round(const job &job)
{
    if (job.form == FORM_BLOCK)
        return note(job, MPIX_Pnext_round_block(job.prequest));
    __syncthreads();
    if (job.form == FORM_WARP && threadIdx.x < unsigned(warpSize))
        note(job, MPIX_Pnext_round_warp(job.prequest));
    else if (job.form != FORM_WARP && threadIdx.x == 0)
        note(job, MPIX_Pnext_round(job.prequest));
    __syncthreads();
}

__device__ void announce(const job &job, unsigned round)
{
    if (blockIdx.x == 0 && threadIdx.x == 0 && (round < 1000 || round % 64 == 0))
        job.report->round = round;
}

/* A kernel for each side and form compiles faster than one for all, and is what users would have.
 */
template <bool sends, enum form form> __global__ void drive(job job, unsigned rounds)
{
    job.sends = sends;
    job.form = form;
    unsigned first = job.round + (job.replays ? *job.replays : 0);
    for (unsigned round = first; round < first + rounds; round++) {
        announce(job, round);
        if (round != first)
            next_round(job);
        if (!job.sends)
            handle_partitions<false>(job, round);
        else if (job.form == FORM_RANGE || job.form == FORM_LIST)
            send_batches(job, round);
        else
            handle_partitions<true>(job, round);
    }
}

/* The bounds keep registers from limiting occupancy, so that no thread slot stays free. */
template <enum form form> __global__ void __launch_bounds__(THREADS, 2048 / THREADS) crowd(job job)
{
    job.sends = false;
    job.form = form;
    job.polls = true;
    announce(job, job.round);
    handle_partitions<false>(job, job.round);
}

__global__ void commit_misuse(job job, enum misuse misuse)
{
    int flag;
    if (misuse == MISUSE_PREADY_BLOCK_NEGATIVE)
        return note(job, MPIX_Pready_block(-1, job.prequest));
    if (threadIdx.x != 0)
        return;
    bool beyond = misuse == MISUSE_PREADY_RANGE || misuse == MISUSE_PARRIVED_RANGE;
    int partition = beyond ? job.partitions : 1;
    if (misuse == MISUSE_LOW_ABOVE_HIGH)
        return note(job, MPIX_Pready_range(2, 1, job.prequest));
    if (misuse == MISUSE_PARRIVED_ON_SEND || misuse == MISUSE_PARRIVED_RANGE)
        return note(job, MPIX_Parrived(job.prequest, partition, &flag));
#pragma unroll 1
    for (int i = misuse == MISUSE_PREADY_TWICE ? 2 : 1; i > 0; i--)
        note(job, MPIX_Pready(partition, job.prequest));
}

template <int copy> __global__ void increment(unsigned *counter)
{
    counter[0] += 1;
    counter[1] = copy; /* keeps the copies from being merged */
}

/* By job.sends and job.form. */
void (*const drivers[2][FORMS])(job, unsigned) = {
    {drive<false, FORM_SILENT>, drive<false, FORM_THREAD>, drive<false, FORM_LEADER>,
     drive<false, FORM_WARP>, drive<false, FORM_BLOCK>},
    {drive<true, FORM_SILENT>, drive<true, FORM_THREAD>, drive<true, FORM_LEADER>,
     drive<true, FORM_WARP>, drive<true, FORM_BLOCK>, drive<true, FORM_RANGE>,
     drive<true, FORM_LIST>}};

void launch_driver(const job &job, int blocks, unsigned rounds, cudaStream_t stream)
{
    auto kernel = drivers[job.sends][job.form];
    CHECK(kernel);
    kernel<<<blocks, THREADS, 0, stream>>>(job, rounds);
    CHECK_CUDA(cudaGetLastError());
}

template <typename Kernel> void load(Kernel kernel)
{
    cudaFuncAttributes attributes;
    CHECK_CUDA(cudaFuncGetAttributes(&attributes, kernel));
}

} // namespace

void kernels_load(void)
{
    for (auto &side : drivers)
        for (auto kernel : side)
            if (kernel)
                load(kernel);
    load(crowd<FORM_BLOCK>);
    load(crowd<FORM_LEADER>);
    load(commit_misuse);
    load(increment<0>);
}

void launch_round(const job *job, cudaStream_t stream)
{
    int teams_per_block = job->form == FORM_THREAD ? THREADS
                          : job->form == FORM_WARP ? THREADS / 32
                                                   : 1;
    int teams = partitions_of(*job) * job->sharers;
    int blocks = max(1, min(MAX_BLOCKS, (teams + teams_per_block - 1) / teams_per_block));
    launch_driver(*job, blocks, 1, stream);
}

void launch_crowd(const job *job, cudaStream_t stream)
{
    int device, multiprocessors;
    CHECK_CUDA(cudaGetDevice(&device));
    CHECK_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    struct job shared = *job;
    shared.sharers = 2 * multiprocessors * (2048 / THREADS) / job->partitions;
    auto kernel = job->form == FORM_BLOCK ? crowd<FORM_BLOCK> : crowd<FORM_LEADER>;
    kernel<<<shared.sharers * job->partitions, THREADS, 0, stream>>>(shared);
    CHECK_CUDA(cudaGetLastError());
}

void launch_persistent(const job *job, unsigned rounds, cudaStream_t stream)
{
    launch_driver(*job, 1, rounds, stream);
}

void launch_misuse(const job *job, enum misuse misuse, cudaStream_t stream)
{
    commit_misuse<<<1, THREADS, 0, stream>>>(*job, misuse);
    CHECK_CUDA(cudaGetLastError());
}

void launch_increment(unsigned *counter, cudaStream_t stream)
{
    increment<0><<<1, 1, 0, stream>>>(counter);
    CHECK_CUDA(cudaGetLastError());
}

void launch_unloaded(unsigned *counter, cudaStream_t stream)
{
    static void (*const copies[])(unsigned *) = {increment<1>, increment<2>, increment<3>,
                                                 increment<4>, increment<5>, increment<6>,
                                                 increment<7>, increment<8>};
    static int used;
    CHECK(used < TEST_COUNT(copies));
    auto kernel = copies[used++];
    kernel<<<1, 1, 0, stream>>>(counter);
    CHECK_CUDA(cudaGetLastError());
}
