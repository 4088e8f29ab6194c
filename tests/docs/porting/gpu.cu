/* SPDX-License-Identifier: BSD-3-Clause */
/* The host drives the first steps, a stream the next, and a graph the rest. */
#include "halo.h"
#include "support/test.h"

__global__ void relax(row *to, row *from, halo sends)
{
    int x = blockIdx.x * WIDTH + threadIdx.x;
    relax_boundary(to, from, x);
    MPIX_Pready_block(blockIdx.x, sends.prequests[2]);
    MPIX_Pready_block(blockIdx.x, sends.prequests[3]);
    relax_interior(to, from, x);
}

static void step(row *to, row *from, halo *halo, cudaStream_t stream)
{
    MPIX_Startall(4, halo->requests);
    relax<<<STRIPS, WIDTH, 0, stream>>>(to, from, *halo);
    MPIX_Waitall(4, halo->requests, MPI_STATUSES_IGNORE);
    cudaStreamSynchronize(stream); /* the next step starts the receives into `from` */
}

static void enqueue_step(row *to, row *from, halo *halo, cudaStream_t stream)
{
    MPIX_Pstart_enqueue(4, halo->requests, stream);
    relax<<<STRIPS, WIDTH, 0, stream>>>(to, from, *halo);
    MPIX_Pwait_enqueue(4, halo->requests, stream);
}

static void replay(row *fields[2], halo halos[2], int steps, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t two_steps;
    for (int i = 0; i < 2; i++)
        MPIX_Pbuf_prepareall(4, halos[i].requests);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    enqueue_step(fields[1], fields[0], &halos[1], stream);
    enqueue_step(fields[0], fields[1], &halos[0], stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&two_steps, graph, 0);
    for (int i = 0; i < steps; i += 2)
        cudaGraphLaunch(two_steps, stream);
    cudaStreamSynchronize(stream);
    for (int i = 0; i < 2; i++) /* returns at once, and reports a failure in any launch */
        MPIX_Waitall(4, halos[i].requests, MPI_STATUSES_IGNORE);

    CHECK_EQ(cudaGraphExecDestroy(two_steps), cudaSuccess);
    CHECK_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

void solve(row *on_host[2])
{
    enum { HOST_STEPS = 6, STREAM_STEPS = 4, BYTES = (DELAY_ROW + 1) * sizeof(row) };
    if (!partix_query_cuda_support())
        test_skip("no GPU");
    cudaStream_t stream;
    CHECK_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    row *fields[2];
    halo halos[2];
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(cudaMalloc((void **)&fields[i], BYTES), cudaSuccess);
        CHECK_EQ(cudaMemcpyAsync(fields[i], on_host[i], BYTES, cudaMemcpyDefault, stream),
                 cudaSuccess);
        halo_create(&halos[i], fields[i]);
    }
    CHECK_EQ(cudaStreamSynchronize(stream), cudaSuccess);

    for (int i = 1; i <= HOST_STEPS + STREAM_STEPS; i++)
        (i <= HOST_STEPS ? step : enqueue_step)(fields[i % 2], fields[1 - i % 2], &halos[i % 2],
                                                stream);
    CHECK_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    replay(fields, halos, STEPS - HOST_STEPS - STREAM_STEPS, stream);

    CHECK_EQ(cudaMemcpy(on_host[0], fields[0], BYTES, cudaMemcpyDefault), cudaSuccess);
    for (int i = 0; i < 2; i++)
        halo_free(&halos[i]);
    test_barrier();
    for (row *field : fields)
        CHECK_EQ(cudaFree(field), cudaSuccess);
    CHECK_EQ(cudaStreamDestroy(stream), cudaSuccess);
}
