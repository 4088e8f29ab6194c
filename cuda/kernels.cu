/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's own kernels. They are built into a fat binary, which context.c loads. */
#include "command_ring.h"
#include "kernels.h"
#include "probe.h"

#define KERNEL extern "C" __global__ __launch_bounds__(KERNEL_THREADS, 4) void

static __device__ partix_worker this_thread()
{
    return {blockIdx.x * KERNEL_THREADS + threadIdx.x, gridDim.x * KERNEL_THREADS, PARTIX_THREAD};
}

static __device__ partix_worker this_warp()
{
    return {blockIdx.x * KERNEL_WARPS + threadIdx.x / 32, gridDim.x * KERNEL_WARPS, PARTIX_WARP};
}

KERNEL partix_start_kernel(const __grid_constant__ round_batch batch)
{
    if (static_cast<int>(threadIdx.x) < batch.count)
        start_round(batch.views[threadIdx.x], batch.counted);
}

/* An enqueued wait, with one row of blocks per request. The row's last block to finish completes
 * the round. */
KERNEL partix_finish_kernel(const __grid_constant__ round_batch batch)
{
    const partix_view *view = batch.views[blockIdx.y];
    uint64_t round = 0;
    partix_drain(view, &round, this_warp(), false, copy_wide);
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    if (gridDim.x > 1) {
        /* Each block releases [blocks], its copies, and the last acquires [blocks]. */
        partix_fence(PARTIX_GPU);
        if (partix_add(&view->counters->stream_blocks, 1, PARTIX_GPU) + 1 < gridDim.x)
            return;
        partix_store(&view->counters->stream_blocks, 0);
    }
    finish_round(view, round, batch.counted);
}

KERNEL partix_mark_kernel(mark_args order)
{
    if (order.view->copies)
        mark_partitions(order, this_warp());
    else
        mark_partitions(order, this_thread());
}

KERNEL partix_claim_kernel(mark_args order)
{
    claim_partitions(order, this_thread());
}

KERNEL partix_copy_kernel(mark_args order)
{
    copy_partitions(order, this_warp());
}

KERNEL partix_catch_up_kernel(catch_up_args order)
{
    catch_up_partitions(order, this_warp());
}

KERNEL partix_work_kernel(const __grid_constant__ work_batch batch)
{
    partix_worker warp = this_warp();
    if (static_cast<int>(warp.index) < batch.count)
        run_work_item(&batch, &batch.items[warp.index], warp.team);
}

KERNEL partix_move_kernel(const __grid_constant__ move order)
{
    partix_worker warp = this_warp();
    move_pieces(&order, warp.index, warp.count, warp.team);
}

KERNEL partix_probe_kernel(uint64_t *word)
{
    if (threadIdx.x == 0)
        probe_word(word);
}
