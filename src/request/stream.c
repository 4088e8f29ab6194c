/* SPDX-License-Identifier: BSD-3-Clause */
/* Sizes and launches the kernels behind the enqueued Start, Wait and Pready. */
#include "request/stream.h"

#include "base/util.h"
#include "flags/state.h"
#include "kernels.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/direct_setup.h"

#include <stdlib.h>

/* Limits on thread blocks. A Wait occupies its blocks until the peer has sent, so it takes few and
 * leaves most of the GPU to other streams. */
#define WAIT_BLOCKS 128     /* per launch */
#define WAIT_BLOCKS_EACH 32 /* per request */
#define MARK_BLOCKS 1024

static struct gpu *gpu_of(const struct partix_request *request)
{
    return request->flag_state->device->gpu;
}

/* Keeps the engine polling the request for as long as the graph being captured can be launched. */
static int tie_to_graph(struct flag_state *state, struct CUstream_st *stream)
{
    atomic_fetch_add_explicit(&state->graphs->references, 1, memory_order_relaxed);
    return gpu_calls.tie_to_graph(state->device->gpu, stream, graph_count_drop, state->graphs);
}

/* Adds `change` to each request's count of enqueued operations, and has the engine poll them. */
static void count_operations(int count, struct partix_request *const requests[], int change)
{
    lock_take(&engine_lock);
    for (int i = 0; i < count; i++) {
        requests[i]->flag_state->stream_ops += (uint64_t)change;
        engine_activate_flags(requests[i]->flag_state);
    }
    progress_leave();
    direct_setup_await();
}

static int enqueue_batch(bool starts, int count, struct partix_request *const requests[],
                         struct CUstream_st *stream)
{
    struct gpu *gpu = gpu_of(requests[0]);
    bool capturing = false;
    int error = gpu_calls.capturing(gpu, stream, &capturing);
    struct round_batch batch = {.count = count, .counted = !capturing};
    unsigned blocks[2] = {1, starts ? 1 : (unsigned)count};
    unsigned most = (unsigned)min_u64(WAIT_BLOCKS_EACH, WAIT_BLOCKS / (unsigned)count);
    for (int i = 0; i < count && !error; i++) {
        struct flag_state *state = requests[i]->flag_state;
        batch.views[i] = state->kernel_view;
        if (!starts && state->staged)
            blocks[0] = (unsigned)max_u64(
                blocks[0], blocks_for(requests[i]->link.bytes, requests[i]->partitions, most));
        if (capturing)
            error = tie_to_graph(state, stream);
    }
    if (error)
        return error;
    count_operations(count, requests, batch.counted);
    error = gpu_calls.launch(gpu, starts ? GPU_START : GPU_FINISH, stream, blocks, &batch);
    if (error)
        count_operations(count, requests, -batch.counted);
    return error;
}

bool stream_enqueue_rounds(bool starts, int count, struct partix_request *const requests[],
                           struct CUstream_st *stream, struct failure *failure)
{
    for (int i = 1; i < count; i++) {
        if (gpu_of(requests[i]) != gpu_of(requests[0])) {
            *failure = (struct failure){MPI_ERR_REQUEST, "the requests are on different devices"};
            return false;
        }
    }
    if (starts)
        direct_setup_run();
    if (count == 0)
        return true;
    int error = 0;
    gpu_calls.push_context(gpu_of(requests[0]));
    for (int first = 0; first < count && !error; first += KERNEL_BATCH)
        error = enqueue_batch(starts, (int)min_u64(KERNEL_BATCH, (uint64_t)(count - first)),
                              requests + first, stream);
    gpu_calls.pop_context();
    return !error || device_failure(failure, "enqueue the operation", error);
}

/* One kernel marks and copies small partitions. Large ones are marked by one kernel and copied by a
 * second. These kernels can outlast their round, so Request_free waits for `last_marks`. */
bool stream_enqueue_marks(struct partix_request *request, struct range partitions,
                          struct CUstream_st *stream, struct failure *failure)
{
    struct flag_state *state = request->flag_state;
    struct gpu *gpu = gpu_of(request);
    const struct partix_job *job = &state->device->image.staging;
    struct mark_args order = {state->kernel_view, state->device->handed, partitions.first,
                              partitions.count};
    uint64_t threads = (uint64_t)partitions.count;
    unsigned by_thread[2] = {
        (unsigned)min_u64(MARK_BLOCKS, round_up(threads, KERNEL_THREADS) / KERNEL_THREADS), 1};
    unsigned by_warp[2] = {blocks_for(job->unit * threads, partitions.count, MARK_BLOCKS), 1};
    bool capturing = false, small = !state->staged || job->pieces <= WARP_PIECES;
    gpu_calls.push_context(gpu);
    int error = gpu_calls.capturing(gpu, stream, &capturing);
    if (!error)
        error = gpu_calls.launch(gpu, small ? GPU_MARK : GPU_CLAIM, stream,
                                 small && state->staged ? by_warp : by_thread, &order);
    if (!error && !small)
        error = gpu_calls.launch(gpu, GPU_COPY, stream, by_warp, &order);
    if (!error && !capturing)
        error = gpu_calls.record(gpu, &state->last_marks, stream);
    gpu_calls.pop_context();
    return !error || device_failure(failure, "enqueue the operation", error);
}
