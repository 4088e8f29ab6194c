/* SPDX-License-Identifier: BSD-3-Clause */
/* What marks on its boundary add to a stencil kernel's own time, by CUDA events around the kernel.
 * The rows travel to this rank. The target is at most 3%. */
#include "gpu/bench.h"

enum { STEPS = 20, REPETITIONS = 9, REQUESTS = 4 };

struct stencil {
    struct plate plate;
    MPIX_Request requests[REQUESTS];
    cudaEvent_t before, after;
};

static double time_steps(struct stencil *stencil, bool marks)
{
    cudaStream_t stream = bench.streams[0];
    double total_ms = 0;
    for (int step = 0; step < STEPS; step++) {
        float ms;
        if (marks)
            MPIX_Pstart_enqueue(REQUESTS, stencil->requests, stream);
        CUDA(cudaEventRecord(stencil->before, stream));
        launch_relax(&stencil->plate, marks, stream);
        CUDA(cudaEventRecord(stencil->after, stream));
        if (marks)
            MPIX_Pwait_enqueue(REQUESTS, stencil->requests, stream);
        bench_synchronize(0);
        CUDA(cudaEventElapsedTime(&ms, stencil->before, stencil->after));
        total_ms += ms;
    }
    return 1000 * total_ms / STEPS;
}

static double time_with_marks(void *stencil)
{
    return time_steps(stencil, true);
}

static double time_without(void *stencil)
{
    return time_steps(stencil, false);
}

void measure_stencil(void)
{
    if (!bench.alone)
        return;
    const size_t bytes = sizeof(float) * PLATE_PITCH * (PLATE_CELLS + 2);
    struct stencil stencil = {
        .plate = {bench_allocate(MEMORY_DEVICE, bytes), bench_allocate(MEMORY_DEVICE, bytes)}};
    CUDA(cudaMemset(stencil.plate.from, 0, bytes));
    CUDA(cudaEventCreate(&stencil.before));
    CUDA(cudaEventCreate(&stencil.after));
    for (int edge = 0; edge < 2; edge++) {
        float *rows = stencil.plate.to + PLATE_MARGIN;
        size_t sent = edge == 0 ? 1 : PLATE_CELLS, ghost = edge == 0 ? PLATE_CELLS + 1 : 0;
        MPIX_Precv_init(rows + ghost * PLATE_PITCH, 1, PLATE_CELLS, MPI_FLOAT, 0, edge,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &stencil.requests[edge]);
        MPIX_Psend_init(rows + sent * PLATE_PITCH, PLATE_CELLS / PLATE_STRIP, PLATE_STRIP,
                        MPI_FLOAT, 0, edge, MPI_COMM_WORLD, MPI_INFO_NULL,
                        &stencil.requests[2 + edge]);
        MPIX_Prequest for_the_stream;
        MPIX_Prequest_create(stencil.requests[edge], &for_the_stream);
        MPIX_Prequest_create(stencil.requests[2 + edge], &stencil.plate.edges[edge]);
    }
    MPIX_Pbuf_prepareall(REQUESTS, stencil.requests);

    time_with_marks(&stencil);
    struct bench_comparison result =
        bench_compare((struct bench_task){time_with_marks, &stencil},
                      (struct bench_task){time_without, &stencil}, REPETITIONS);
    double excess = 100 * (1 / result.speedup - 1);
    bench_print("stencil of %d x %d cells (%s): %.1f us with marks, %.1f without, %+.1f%%  [%s]\n",
                PLATE_CELLS, PLATE_CELLS, partix_request_route(stencil.requests[0]), result.subject,
                result.baseline, excess, bench_verdict(excess <= 3));

    for (int i = 0; i < REQUESTS; i++)
        MPIX_Request_free(&stencil.requests[i]);
    CUDA(cudaEventDestroy(stencil.before));
    CUDA(cudaEventDestroy(stencil.after));
    bench_release(MEMORY_DEVICE, stencil.plate.from);
    bench_release(MEMORY_DEVICE, stencil.plate.to);
}
