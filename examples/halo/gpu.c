/* SPDX-License-Identifier: BSD-3-Clause */
/* The solver on a GPU: four ways to drive the same partitioned requests, and the baseline. */
#include "common/check_cuda.h"
#include "kernels.h"
#include "messages.h"
#include "solver.h"

enum { MIN_TILE_PLANES = 4, MAX_TILE_PLANES = 16, MAX_TILE_WIDTH = 128, PARTITION_BYTES = 4096 };

/* Even, so that each replay begins on the same field. */
enum { STEPS_PER_GRAPH = 256 };

struct gpu_solver {
    struct solver base;
    struct problem problem;
    int steps;
    int resident_blocks;
    cudaStream_t stream;
    double *fetched;

    /* A run replays `loop` as often as it fits into the steps; `rest` has the others. */
    cudaGraphExec_t loop;
    cudaGraphExec_t rest;

    /* The baseline's. The buffers are pinned, and kernels read and write them in place. */
    struct messages messages;
    cudaEvent_t packed;
    double *outgoing;
    double *incoming[2];
};

/* The wait is for the messages only. The next start lets the neighbours overwrite the ghost cells
 * that this step's kernel reads, so the host waits for that kernel too. */
static void run_host(struct gpu_solver *gpu)
{
    for (int step = 0; step <= gpu->steps; step++) {
        struct exchange *exchange = &gpu->base.exchanges[step % 2];
        exchange_start(exchange);
        CHECK(launch_step_and_wait(&gpu->problem, step, gpu->stream));
        exchange_wait(exchange);
        CHECK(cudaStreamSynchronize(gpu->stream));
    }
}

static void enqueue_steps(struct gpu_solver *gpu, int first, int last)
{
    for (int step = first; step <= last; step++) {
        MPIX_Request *requests = gpu->base.exchanges[step % 2].requests;
        MPIX_Pstart_enqueue(EXCHANGE_REQUESTS, requests, gpu->stream);
        CHECK(launch_step(&gpu->problem, step, gpu->stream));
        MPIX_Pwait_enqueue(EXCHANGE_REQUESTS, requests, gpu->stream);
    }
}

/* Steps 1 to `steps`, or NULL for none. */
static cudaGraphExec_t capture_steps(struct gpu_solver *gpu, int steps)
{
    if (steps == 0)
        return NULL;

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    enqueue_steps(gpu, 1, steps);
    CHECK(cudaStreamEndCapture(gpu->stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static void run_graph(struct gpu_solver *gpu)
{
    int replays = gpu->steps / STEPS_PER_GRAPH;
    if (!gpu->loop && !gpu->rest) {
        gpu->loop = capture_steps(gpu, replays > 0 ? STEPS_PER_GRAPH : 0);
        gpu->rest = capture_steps(gpu, gpu->steps % STEPS_PER_GRAPH);
    }

    enqueue_steps(gpu, 0, 0);
    for (int i = 0; i < replays; i++)
        CHECK(cudaGraphLaunch(gpu->loop, gpu->stream));
    if (gpu->rest)
        CHECK(cudaGraphLaunch(gpu->rest, gpu->stream));
}

static void run_persistent(struct gpu_solver *gpu)
{
    exchange_start(&gpu->base.exchanges[0]);
    exchange_start(&gpu->base.exchanges[1]);
    CHECK(launch_all_steps(&gpu->problem, gpu->steps, gpu->resident_blocks, gpu->stream));
}

/* The interior is computed while MPI moves the faces. Receives alternate between two buffers, so
 * that they can be posted while the step before is still being unpacked. */
static void run_isend(struct gpu_solver *gpu)
{
    const struct problem *problem = &gpu->problem;
    int boundary = problem->geometry.boundary_tile_count;

    for (int step = 0; step <= gpu->steps; step++) {
        double *incoming = gpu->incoming[step % 2];
        CHECK(launch_tiles(problem, step, 0, boundary, gpu->stream));
        CHECK(launch_pack(problem, step, gpu->outgoing, gpu->stream));
        CHECK(cudaEventRecord(gpu->packed, gpu->stream));
        CHECK(launch_tiles(problem, step, boundary, problem->geometry.tile_count, gpu->stream));
        messages_receive(&gpu->messages, incoming);
        CHECK(cudaEventSynchronize(gpu->packed));
        messages_send(&gpu->messages, gpu->outgoing);
        messages_wait(&gpu->messages);
        CHECK(launch_unpack(problem, step, incoming, gpu->stream));
    }
}

static void run(struct solver *solver, enum mode mode)
{
    struct gpu_solver *gpu = (struct gpu_solver *)solver;

    switch (mode) {
    case MODE_HOST:
        run_host(gpu);
        break;
    case MODE_STREAM:
        enqueue_steps(gpu, 0, gpu->steps);
        break;
    case MODE_GRAPH:
        run_graph(gpu);
        break;
    case MODE_PERSISTENT:
        run_persistent(gpu);
        break;
    case MODE_ISEND:
        run_isend(gpu);
        break;
    }
    CHECK(cudaStreamSynchronize(gpu->stream));

    /* Completes the persistent kernel's last rounds, and reports any failure on the GPU. */
    exchange_wait(&solver->exchanges[0]);
    exchange_wait(&solver->exchanges[1]);
}

static size_t field_bytes(const struct solver *solver)
{
    return solver->geometry.length * sizeof(double);
}

static void load(struct solver *solver, const double *initial)
{
    struct gpu_solver *gpu = (struct gpu_solver *)solver;
    CHECK(cudaMemcpyAsync(solver->fields[0], initial, field_bytes(solver), cudaMemcpyHostToDevice,
                          gpu->stream));
    CHECK(cudaMemsetAsync(solver->fields[1], NAN_BYTE, field_bytes(solver), gpu->stream));
    CHECK(cudaStreamSynchronize(gpu->stream));
}

static const double *fetch(struct solver *solver, int field)
{
    struct gpu_solver *gpu = (struct gpu_solver *)solver;
    CHECK(cudaMemcpy(gpu->fetched, solver->fields[field], field_bytes(solver),
                     cudaMemcpyDeviceToHost));
    return gpu->fetched;
}

static void destroy(struct solver *solver)
{
    struct gpu_solver *gpu = (struct gpu_solver *)solver;

    if (gpu->rest)
        CHECK(cudaGraphExecDestroy(gpu->rest));
    if (gpu->loop)
        CHECK(cudaGraphExecDestroy(gpu->loop));
    for (int i = 0; i < 2; i++) {
        exchange_destroy(&solver->exchanges[i]);
        CHECK(cudaFreeHost(gpu->incoming[i]));
        CHECK(cudaFree(solver->fields[i]));
    }
    CHECK(cudaFree(gpu->problem.tickets));
    CHECK(cudaFreeHost(gpu->outgoing));
    CHECK(cudaEventDestroy(gpu->packed));
    CHECK(cudaStreamDestroy(gpu->stream));
    free(gpu->fetched);
    free(gpu);
}

/* Small tiles spread a small subdomain over the GPU. Wide ones make fewer calls for their cells,
 * and deep ones reload fewer planes. */
static void choose_tile(const int cells[AXES], int resident_blocks, int tile[AXES])
{
    tile[X] = BLOCK_X;
    tile[Y] = BLOCK_Y;
    tile[Z] = MIN_TILE_PLANES;
    double tiles = (double)cells[X] * cells[Y] * cells[Z] / (BLOCK_X * BLOCK_Y * MIN_TILE_PLANES);
    while (tiles > 2.0 * resident_blocks && tile[Z] < MAX_TILE_PLANES) {
        tile[tile[X] < MAX_TILE_WIDTH && tile[X] < cells[X] ? X : Z] *= 2;
        tiles /= 2;
    }
}

struct solver *gpu_solver_create(const struct domain *domain, const struct options *options)
{
    struct gpu_solver *gpu = allocate(1, sizeof *gpu);
    struct solver *solver = &gpu->base;
    const struct geometry *g = &solver->geometry;
    *solver = (struct solver){.load = load, .run = run, .fetch = fetch, .destroy = destroy};

    int device;
    CHECK(cudaGetDevice(&device));
    CHECK(count_resident_blocks(device, &gpu->resident_blocks));

    int tile[AXES];
    choose_tile(domain->block.cells, gpu->resident_blocks, tile);
    solver->geometry = solver_geometry(domain, options, tile, PARTITION_BYTES);
    gpu->problem.geometry = *g;
    gpu->steps = options->steps;
    gpu->fetched = allocate(g->length, sizeof(double));
    gpu->messages = (struct messages){.domain = domain, .geometry = g};

    size_t packed_bytes = g->packed[FACES] * sizeof(double);
    CHECK(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&gpu->packed, cudaEventDisableTiming));
    CHECK(cudaMalloc((void **)&gpu->problem.tickets, 2 * sizeof(int)));
    CHECK(cudaMallocHost((void **)&gpu->outgoing, packed_bytes));
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc((void **)&solver->fields[i], field_bytes(solver)));
        CHECK(cudaMallocHost((void **)&gpu->incoming[i], packed_bytes));
        solver->exchanges[i] = exchange_create(domain, g, solver->fields[i]);
        gpu->problem.fields[i] = solver->fields[i];
        gpu->problem.handles[i] = solver->exchanges[i].handles;
    }
    return solver;
}
