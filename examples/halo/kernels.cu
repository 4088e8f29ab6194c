/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernels.h"

#include <climits>
#include <cooperative_groups.h>

namespace
{

constexpr int THREADS = BLOCK_X * BLOCK_Y;
constexpr int WARPS = BLOCK_Y;
constexpr dim3 BLOCK(BLOCK_X, BLOCK_Y);

/* Cells of a column that a thread loads before it stores any, to keep the memory system busy. */
constexpr int BATCH = 4;

/* Blocks that spin on arrivals. They are far fewer than a GPU holds at once, so the blocks that
 * they wait for get to run whatever the order of scheduling. */
constexpr int WAITING_BLOCKS = 16;

/* Blocks of the persistent kernel that restart requests: one for receives and one for sends. */
constexpr int RESTARTING_BLOCKS = 2;
static_assert(WARPS >= FACES, "a restarting block needs a warp for each face");

/* The fields are not __restrict__: the persistent kernel reads what was written while it ran. */
__device__ __forceinline__ void relax_column(const geometry &g, const double *from, double *to,
                                             int height)
{
    const ptrdiff_t north = g.stride[Y];
    const ptrdiff_t up = g.stride[Z];
    double below = from[-up];
    double centre = *from;

    for (; height >= BATCH; height -= BATCH, from += BATCH * up, to += BATCH * up) {
        double results[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const double *cell = from + i * up;
            const double above = cell[up];
            results[i] = jacobi(cell[-1], cell[1], cell[-north], cell[north], below, above);
            below = centre;
            centre = above;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            to[i * up] = results[i];
    }
#pragma unroll 1
    for (; height > 0; height--, from += up, to += up)
        *to = jacobi_at(&g, from);
}

__device__ __forceinline__ void relax_tile(const problem &p, const tile &t, int step)
{
    if (step == 0)
        return;
    for (int y = t.low[Y] + threadIdx.y; y < t.high[Y]; y += BLOCK_Y) {
        for (int x = t.low[X] + threadIdx.x; x < t.high[X]; x += BLOCK_X) {
            ptrdiff_t foot = cell_index(&p.geometry, x, y, t.low[Z]);
            relax_column(p.geometry, p.fields[(step - 1) % 2] + foot, p.fields[step % 2] + foot,
                         t.high[Z] - t.low[Z]);
        }
    }
}

/* Each warp takes another partition, so that the calls' latencies overlap. The barrier lets one
 * warp publish what the whole block wrote. */
__device__ __forceinline__ void contribute_tile(const problem &p, const tile &t, int step)
{
    share s;
    __syncthreads();
    for (int i = threadIdx.y; tile_share(&p.geometry, &t, i, &s); i += WARPS)
        MPIX_Pcontribute_warp(s.partition, s.contributors, p.handles[step % 2].send[s.face]);
    AFTER_MARKS(&p.geometry, &t, p.fields, step);
}

/* Waits for the ghost cells that were sent in `step` and that border this tile. */
__device__ __forceinline__ void await_tile_ghosts(const problem &p, const tile &t, int step)
{
    share s;
    for (int i = threadIdx.y; tile_share(&p.geometry, &t, i, &s); i += WARPS)
        MPIX_Parrived_wait_warp(p.handles[step % 2].receive[s.face], s.partition);
    __syncthreads();
}

/* Waits for all ghost cells that were sent in `step`, as one of several blocks. */
__device__ __forceinline__ void await_all_ghosts(const problem &p, int step, int block, int blocks)
{
    int face;
    int partition;
    for (int i = block * WARPS + threadIdx.y; face_partition(&p.geometry, i, &face, &partition);
         i += blocks * WARPS)
        MPIX_Parrived_wait_warp(p.handles[step % 2].receive[face], partition);
}

/* A block for each tile. Any further blocks wait for the halos. */
__global__ void step_kernel(const __grid_constant__ problem p, int step)
{
    const int index = blockIdx.x;
    const int tiles = p.geometry.tile_count;
    if (index >= tiles) {
        await_all_ghosts(p, step, index - tiles, gridDim.x - tiles);
        return;
    }

    const tile t = tile_at(&p.geometry, index);
    relax_tile(p, t, step);
    if (index < p.geometry.boundary_tile_count)
        contribute_tile(p, t, step);
}

/* Runs beside the tiles of `step`, so that it delays none of them. The ghost cells of the field
 * being written were last read in the step before, so their receives can start again. The field
 * being read is written in the step after, so its sends must be complete by then. */
__device__ __forceinline__ void restart_requests(const problem &p, int step, int steps)
{
    const int face = threadIdx.y;
    const bool receives = blockIdx.x == 0;
    const int next_use = receives ? step : step + 1;
    /* The host started the rounds of steps 0 and 1. */
    if (face >= FACES || next_use < 2 || next_use > steps)
        return;
    const face_handles &handles = p.handles[next_use % 2];
    MPIX_Pnext_round_warp(receives ? handles.receive[face] : handles.send[face]);
}

/* Gives the block the number that its first thread holds. */
__device__ __forceinline__ int share_number(int number)
{
    __shared__ int shared;
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0)
        shared = number;
    __syncthreads();
    return shared;
}

/* After its first tile, a block claims more from a counter. Fixed shares would not do: the last
 * block to contribute to a partition also copies it, falls further behind, and is last again. */
__device__ __forceinline__ void compute_tiles(const problem &p, int step, int block, int blocks)
{
    const bool draws = blocks < p.geometry.tile_count && threadIdx.x == 0 && threadIdx.y == 0;
    if (draws && block == 0)
        p.tickets[(step + 1) % 2] = 0;
    for (int index = block, next = INT_MAX; index < p.geometry.tile_count;
         index = share_number(next)) {
        if (draws) /* ahead of time, so that the tile hides the wait */
            next = blocks + atomicAdd(&p.tickets[step % 2], 1);
        const tile t = tile_at(&p.geometry, index);
        const bool on_boundary = index < p.geometry.boundary_tile_count;
        if (on_boundary && step > 0)
            await_tile_ghosts(p, t, step - 1);
        relax_tile(p, t, step);
        if (on_boundary)
            contribute_tile(p, t, step);
    }
}

__global__ void persistent_kernel(const __grid_constant__ problem p, int steps)
{
    for (int step = 0; step <= steps; step++) {
        if (blockIdx.x < RESTARTING_BLOCKS)
            restart_requests(p, step, steps);
        else
            compute_tiles(p, step, blockIdx.x - RESTARTING_BLOCKS, gridDim.x - RESTARTING_BLOCKS);
        cooperative_groups::this_grid().sync();
    }
    await_all_ghosts(p, steps, blockIdx.x, gridDim.x);
}

__global__ void tiles_kernel(const __grid_constant__ problem p, int step, int begin)
{
    relax_tile(p, tile_at(&p.geometry, begin + blockIdx.x), step);
}

/* Packs the surface of a field, or unpacks its ghost cells: a thread for each cell of each face. */
__global__ void copy_faces_kernel(const __grid_constant__ problem p, int step, layer which,
                                  double *buffer)
{
    const geometry &g = p.geometry;
    const int face = blockIdx.y;
    const int along = line_axis(face / 2);
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (g.packed[face] + i >= g.packed[face + 1])
        return;

    double &packed = buffer[g.packed[face] + i];
    double &cell = p.fields[step % 2][line_index(&g, face, which, i / g.cells[along]) +
                                      i % g.cells[along] * g.stride[along]];
    if (which == SURFACE)
        packed = cell;
    else
        cell = packed;
}

cudaError_t launch_copy_faces(const problem &p, int step, layer which, double *buffer,
                              cudaStream_t stream)
{
    size_t largest = 0;
    for (int face = 0; face < FACES; face++)
        largest = max(largest, p.geometry.packed[face + 1] - p.geometry.packed[face]);
    const dim3 grid((largest + THREADS - 1) / THREADS, FACES);
    copy_faces_kernel<<<grid, THREADS, 0, stream>>>(p, step, which, buffer);
    return cudaGetLastError();
}

} // namespace

cudaError_t launch_step(const problem *p, int step, cudaStream_t stream)
{
    step_kernel<<<p->geometry.tile_count, BLOCK, 0, stream>>>(*p, step);
    return cudaGetLastError();
}

cudaError_t launch_step_and_wait(const problem *p, int step, cudaStream_t stream)
{
    step_kernel<<<p->geometry.tile_count + WAITING_BLOCKS, BLOCK, 0, stream>>>(*p, step);
    return cudaGetLastError();
}

cudaError_t launch_all_steps(const problem *p, int steps, int resident, cudaStream_t stream)
{
    void *arguments[] = {const_cast<problem *>(p), &steps};
    const int blocks = lesser(RESTARTING_BLOCKS + p->geometry.tile_count, resident);
    const cudaError_t error = cudaMemsetAsync(p->tickets, 0, sizeof(int), stream);
    return error != cudaSuccess ? error
                                : cudaLaunchCooperativeKernel<decltype(persistent_kernel)>(
                                      persistent_kernel, blocks, BLOCK, arguments, 0, stream);
}

cudaError_t count_resident_blocks(int device, int *resident)
{
    int multiprocessors = 0;
    int each = 0;
    cudaError_t error =
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (error == cudaSuccess)
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, persistent_kernel, THREADS, 0);
    *resident = multiprocessors * each;
    return error;
}

cudaError_t launch_tiles(const problem *p, int step, int begin, int end, cudaStream_t stream)
{
    if (begin < end)
        tiles_kernel<<<end - begin, BLOCK, 0, stream>>>(*p, step, begin);
    return cudaGetLastError();
}

cudaError_t launch_pack(const problem *p, int step, double *outgoing, cudaStream_t stream)
{
    return launch_copy_faces(*p, step, SURFACE, outgoing, stream);
}

cudaError_t launch_unpack(const problem *p, int step, double *incoming, cudaStream_t stream)
{
    return launch_copy_faces(*p, step, GHOSTS, incoming, stream);
}
