/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernels.h"

#include <cub/cub.cuh>

namespace
{

constexpr int THREADS = 256;
constexpr int ITEMS = 8; /* that a thread scans at a time */
constexpr int CHUNK = THREADS * ITEMS;

using BlockLoad = cub::BlockLoad<scan_value, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using BlockStore = cub::BlockStore<scan_value, THREADS, ITEMS, cub::BLOCK_STORE_WARP_TRANSPOSE>;
using BlockScan = cub::BlockScan<scan_value, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
using BlockReduce = cub::BlockReduce<scan_value, THREADS>;

/* Each use needs a barrier after the one before. */
union scratch {
    BlockLoad::TempStorage load;
    BlockStore::TempStorage store;
    BlockScan::TempStorage scan;
    BlockReduce::TempStorage reduce;
};

/* CUB gives it the sum of a chunk, and starts that chunk from what thread 0's returns. */
struct running_sum {
    scan_value sum;

    __device__ scan_value operator()(scan_value chunk)
    {
        const scan_value before = sum;
        sum += chunk;
        return before;
    }
};

/* Only thread 0 gets the sum. */
__device__ __forceinline__ scan_value sum_of(const scan_value *values, size_t count, scratch &s)
{
    scan_value sum = 0;
#pragma unroll 8
    for (size_t i = threadIdx.x; i < count; i += THREADS)
        sum += values[i];
    return BlockReduce(s.reduce).Sum(sum);
}

__device__ __forceinline__ void sum_tile(const work &w, const task &t, scratch &s)
{
    const scan_value sum = sum_of(w.input + t.offset, t.length, s);
    if (threadIdx.x == 0) {
        w.tile_sums[t.tile] = sum;
        atomicAdd(&w.totals[t.row], sum);
    }
}

__device__ __forceinline__ void scan_tile(const work &w, const task &t, scratch &s)
{
    running_sum before = {w.carries[t.row] +
                          sum_of(w.tile_sums + t.row_first, t.tile - t.row_first, s)};

    for (size_t done = 0; done < t.length; done += CHUNK) {
        const int count = min(t.length - done, size_t(CHUNK));
        scan_value items[ITEMS];
        __syncthreads();
        BlockLoad(s.load).Load(w.input + t.offset + done, items, count, scan_value(0));
        __syncthreads();
        BlockScan(s.scan).InclusiveSum(items, items, before);
        __syncthreads();
        BlockStore(s.store).Store(w.output + t.offset + done, items, count);
    }
}

__device__ __forceinline__ void run_task(const work &w, int stage, int index)
{
    __shared__ scratch s;
    const task t = task_at(&w.plan, stage, index);
    if (t.scans)
        scan_tile(w, t, s);
    else
        sum_tile(w, t, s);
}

__device__ __forceinline__ void relay(const work &w, int group)
{
    const range rows = rows_of(&w.plan, group);
    MPIX_Parrived_wait_block(w.receive, group);
    for (int row = rows.first + threadIdx.x; row < rows.first + rows.count; row += THREADS)
        w.outgoing[row] = w.carries[row] + w.totals[row];
    MPIX_Pready_block(group, w.send);
}

/* Block 0 is the only one that spins, and it needs no other block of this rank. So any order of
 * scheduling will do, and a rank that shares the GPU is never crowded out. */
__global__ void stage_kernel(const __grid_constant__ work w, int stage)
{
    if (blockIdx.x > 0)
        run_task(w, stage, blockIdx.x - 1);
    else if (is_group(&w.plan, stage - RELAY_LAG))
        relay(w, stage - RELAY_LAG);
}

__global__ void tiles_kernel(const __grid_constant__ work w, int stage)
{
    run_task(w, stage, blockIdx.x);
}

__global__ void copy_kernel(scan_value *to, const scan_value *from, int count)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < count)
        to[i] = from[i];
}

} // namespace

cudaError_t launch_stage(const work *w, int stage, cudaStream_t stream)
{
    stage_kernel<<<1 + task_count(&w->plan, stage), THREADS, 0, stream>>>(*w, stage);
    return cudaGetLastError();
}

cudaError_t launch_tiles(const work *w, int stage, cudaStream_t stream)
{
    const int blocks = task_count(&w->plan, stage);
    if (blocks > 0)
        tiles_kernel<<<blocks, THREADS, 0, stream>>>(*w, stage);
    return cudaGetLastError();
}

cudaError_t launch_copy(scan_value *to, const scan_value *from, range rows, cudaStream_t stream)
{
    const unsigned blocks = divide_up(rows.count, THREADS);
    copy_kernel<<<blocks, THREADS, 0, stream>>>(to + rows.first, from + rows.first, rows.count);
    return cudaGetLastError();
}
