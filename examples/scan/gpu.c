/* SPDX-License-Identifier: BSD-3-Clause */
/* The stages on a GPU: a kernel for each, all in one stream. */
#include "backend.h"
#include "common/check_cuda.h"
#include "kernels.h"

struct gpu_backend {
    struct backend base;
    cudaStream_t stream;

    /* The baseline's. The buffers are pinned, and kernels read and write them in place. */
    cudaEvent_t summed[2];
    scan_value *totals;
    scan_value *carries;
};

static void clear_totals(const struct gpu_backend *gpu, const struct work *work)
{
    CHECK(cudaMemsetAsync(work->totals, 0, (size_t)work->plan.rows * sizeof(scan_value),
                          gpu->stream));
}

/* The host has no part in the relay, so it queues all stages at once. */
static void run_partitioned(struct backend *backend, const struct work *work)
{
    struct gpu_backend *gpu = (struct gpu_backend *)backend;

    clear_totals(gpu, work);
    for (int stage = 0; stage < stage_count(&work->plan); stage++)
        CHECK(launch_stage(work, stage, gpu->stream));
    CHECK(cudaStreamSynchronize(gpu->stream));
}

/* The host relays a group while the GPU runs the stage after that group's sums. */
static void run_exscan(struct backend *backend, const struct work *work, MPI_Comm comm)
{
    struct gpu_backend *gpu = (struct gpu_backend *)backend;
    const struct plan *plan = &work->plan;

    clear_totals(gpu, work);
    for (int stage = 0; stage < stage_count(plan); stage++) {
        CHECK(launch_tiles(work, stage, gpu->stream));
        if (is_group(plan, stage)) {
            CHECK(launch_copy(gpu->totals, work->totals, rows_of(plan, stage), gpu->stream));
            CHECK(cudaEventRecord(gpu->summed[stage % 2], gpu->stream));
        }
        int group = stage - RELAY_LAG;
        if (is_group(plan, group)) {
            CHECK(cudaEventSynchronize(gpu->summed[group % 2]));
            exscan_rows(rows_of(plan, group), gpu->totals, gpu->carries, comm);
            CHECK(launch_copy(work->carries, gpu->carries, rows_of(plan, group), gpu->stream));
        }
    }
    CHECK(cudaStreamSynchronize(gpu->stream));
}

/* This and the copy use the default stream, which the scan's own does not wait for. */
static scan_value *allocate_values(size_t count)
{
    void *values;
    size_t bytes = (count > 0 ? count : 1) * sizeof(scan_value);
    CHECK(cudaMalloc(&values, bytes));
    CHECK(cudaMemsetAsync(values, 0, bytes, NULL));
    CHECK(cudaStreamSynchronize(NULL));
    return values;
}

static void release_values(scan_value *values)
{
    CHECK(cudaFree(values));
}

static void copy_values(scan_value *to, const scan_value *from, size_t count)
{
    CHECK(cudaMemcpyAsync(to, from, count * sizeof(scan_value), cudaMemcpyDefault, NULL));
    CHECK(cudaStreamSynchronize(NULL));
}

static void destroy(struct backend *backend)
{
    struct gpu_backend *gpu = (struct gpu_backend *)backend;

    CHECK(cudaFreeHost(gpu->carries));
    CHECK(cudaFreeHost(gpu->totals));
    for (int i = 0; i < 2; i++)
        CHECK(cudaEventDestroy(gpu->summed[i]));
    CHECK(cudaStreamDestroy(gpu->stream));
    free(gpu);
}

struct backend *gpu_backend_create(int rows)
{
    struct gpu_backend *gpu = allocate(1, sizeof *gpu);
    gpu->base = (struct backend){.memory = {allocate_values, release_values, copy_values},
                                 .run_partitioned = run_partitioned,
                                 .run_exscan = run_exscan,
                                 .destroy = destroy};

    CHECK(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
    for (int i = 0; i < 2; i++)
        CHECK(cudaEventCreateWithFlags(&gpu->summed[i], cudaEventDisableTiming));
    CHECK(cudaMallocHost((void **)&gpu->totals, (size_t)rows * sizeof(scan_value)));
    CHECK(cudaMallocHost((void **)&gpu->carries, (size_t)rows * sizeof(scan_value)));
    return &gpu->base;
}
