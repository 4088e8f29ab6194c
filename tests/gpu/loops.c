/* SPDX-License-Identifier: BSD-3-Clause */
/* Many rounds with no call from the host: on a stream, in a graph and in a persistent kernel. */
#include "pair.h"

#include <time.h>

/* Processes that share a GPU take turns, in milliseconds. */
enum { TIME_SLICED_ROUNDS = 8 };

static int rounds_of(const struct pair *pair)
{
    return topology == TOPOLOGY_GPU_PEER ? TIME_SLICED_ROUNDS : pair->scenario->argument;
}

/* A rank without a GPU does the same rounds by itself. Returns whether this is one. */
static bool followed_on_cpu(struct pair *pair)
{
    if (gpu.counter)
        return false;
    for (int round = 0; round < rounds_of(pair); round++)
        pair_round(pair);
    return true;
}

/* Both ends go on one stream, sender first, so that no two kernels need to run at once. The round
 * is the one after the ends' current one, plus gpu.counter. */
static void enqueue_round(struct pair *pair, cudaStream_t stream)
{
    MPIX_Request requests[ROLES];
    int count = pair_requests(pair, requests);
    case_step("enqueuing a round");
    CHECK_OK(MPIX_Pstart_enqueue(count, requests, stream));
    struct job checker = {0};
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        struct job job = endpoint_job(end);
        job.round++;
        job.replays = gpu.counter;
        if (role == RECEIVER)
            checker = job;
        if (end->side.trigger != TRIGGER_NOBODY)
            launch_round(&job, stream);
        if (end->side.trigger == TRIGGER_ENQUEUE)
            CHECK_OK(MPIX_Pready_enqueue(0, job.partitions - 1, end->request, stream));
    }
    CHECK_OK(MPIX_Pwait_enqueue(count, requests, stream));
    if (pair->ends[RECEIVER]) {
        checker.form = FORM_SILENT;
        launch_round(&checker, stream);
    }
    launch_increment(gpu.counter, stream);
}

static void reset_counter(cudaStream_t stream)
{
    CHECK_CUDA(cudaMemsetAsync(gpu.counter, 0, sizeof(unsigned), stream));
}

static void finish_enqueued(struct pair *pair, cudaStream_t stream)
{
    case_step("waiting for %d enqueued rounds", rounds_of(pair));
    CHECK_CUDA(cudaStreamSynchronize(stream));
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        end->round += rounds_of(pair);
        endpoint_synchronize(end);
        endpoint_check(end);
    }
}

static void loop_on(struct pair *pair, cudaStream_t stream)
{
    if (followed_on_cpu(pair))
        return;
    reset_counter(stream);
    for (int round = 0; round < rounds_of(pair); round++)
        enqueue_round(pair, stream);
    finish_enqueued(pair, stream);
}

static void loop_in_graph(struct pair *pair)
{
    if (followed_on_cpu(pair))
        return;
    cudaStream_t stream = gpu.spare_stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    reset_counter(stream);
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue_round(pair, stream);
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));

    /* The library has time to fall asleep, and no call will tell it of the launches. */
    test_sleep_us(20000);
    for (int round = 0; round < rounds_of(pair); round++) {
        case_step("graph launch %d", round);
        CHECK_CUDA(cudaGraphLaunch(executable, stream));
    }
    finish_enqueued(pair, stream);
    CHECK_CUDA(cudaGraphExecDestroy(executable));
}

static void loop_in_kernels(struct pair *pair)
{
    if (followed_on_cpu(pair))
        return;
    for (int role = 0; role < ROLES; role++)
        if (pair->ends[role])
            endpoint_start(pair->ends[role]);
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        struct job job = endpoint_job(end);
        if (end->side.trigger == TRIGGER_NOBODY)
            job.data = NULL;
        endpoint_step(end, "launching the persistent kernel");
        launch_persistent(&job, rounds_of(pair), end->stream);
    }
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        endpoint_synchronize(end);
        end->round += rounds_of(pair) - 1;
        endpoint_wait(end);
        endpoint_check(end);
    }
}

/* These three loop from the very first round, and again once host rounds have settled the route. */

static void stream_body(struct pair *pair)
{
    loop_on(pair, gpu.spare_stream);
    pair_settle(pair);
    loop_on(pair, cudaStreamLegacy);
    loop_on(pair, cudaStreamPerThread);
    loop_on(pair, NULL);
    pair_round(pair);
}

static void graph_body(struct pair *pair)
{
    loop_in_graph(pair);
    pair_settle(pair);
    loop_in_graph(pair);
    pair_round(pair);
}

static void persistent_body(struct pair *pair)
{
    loop_in_kernels(pair);
    pair_settle(pair);
    loop_in_kernels(pair);
    pair_round(pair);
}

/* With no round before it, the graph runs on the final route. */
static void prepared_graph_body(struct pair *pair)
{
    if (topology != TOPOLOGY_CPU_PEER)
        pair_prepare(pair);
    loop_in_graph(pair);
    pair_check_route(pair);
}

static void endurance_body(struct pair *pair)
{
    pair_settle(pair);
    loop_in_kernels(pair);
}

static void idle_body(struct pair *pair)
{
    enum { GRACE_US = 100000, WINDOW_US = 200000 };
    loop_in_graph(pair);
    case_step("sleeping after the graph was destroyed");
    test_sleep_us(GRACE_US);
    clock_t before = clock();
    test_sleep_us(WINDOW_US);
    double share = (double)(clock() - before) / CLOCKS_PER_SEC / (1e-6 * WINDOW_US);
    if (share > 0.05)
        case_fail("the process uses %.0f%% of a core with no round and no graph", 100 * share);
    pair_round(pair);
}

static void run(const char *group, void (*body)(struct pair *), int rounds, uint32_t bytes,
                struct side send, struct side receive)
{
    scenario_run((struct scenario){group, NULL, bytes, send, receive, .order = ORDER_SENDER_FIRST,
                                   .body = body, .argument = rounds});
}

static const struct side block = {.trigger = TRIGGER_BLOCK};
static const struct side warp = {.trigger = TRIGGER_WARP};
static const struct side thread = {.trigger = TRIGGER_THREAD, .partitions = 48};
static const struct side pinned = {.memory = MEMORY_PINNED, .trigger = TRIGGER_BLOCK};

void run_loops(void)
{
    const struct side leader = {.trigger = TRIGGER_LEADER};
    const struct side enqueue = {.trigger = TRIGGER_ENQUEUE};
    const struct side nobody = {.trigger = TRIGGER_NOBODY};
    const struct side faces = {.trigger = TRIGGER_BLOCK, .shape = SHAPE_VECTOR, .sharers = 4};

    /* 300 rounds fill the launch queue. */
    run("stream", stream_body, 300, SMALL, block, block);
    run("stream", stream_body, 20, MEDIUM, enqueue, nobody);
    run("stream", stream_body, 20, MEDIUM, leader, leader);

    run("graph", graph_body, 1000, SMALL, block, block);
    run("graph", graph_body, 100, SMALL, pinned, pinned);
    run("graph", graph_body, 100, SMALL, faces, faces);
    run("graph", graph_body, 100, SMALL, enqueue, nobody);
    run("graph", graph_body, 5, LARGE, enqueue, nobody);
    run("graph", graph_body, 20, MEDIUM, leader, leader);
    run("prepare", prepared_graph_body, 10, SMALL, block, block);
    run("idle", idle_body, 10, SMALL, block, block);

    run("persistent", persistent_body, 300, SMALL, block, block);
    run("persistent", persistent_body, 300, SMALL, warp, faces);
    run("persistent", persistent_body, 100, SMALL, faces, warp);
    run("persistent", persistent_body, 100, 48 * 8, thread, thread);
    run("persistent", persistent_body, 100, SMALL, pinned, pinned);
    run("persistent", persistent_body, 20, MEDIUM, block, nobody);
    run("persistent", persistent_body, 20, MEDIUM, leader, leader);

    run("serial", stream_body, 2, SMALL, block, block);
    run("serial", graph_body, 3, SMALL, warp, faces);
}

void run_endurance(void)
{
    const struct side whole = {.trigger = TRIGGER_BLOCK, .partitions = 1};
    if (topology == TOPOLOGY_GPU_PEER)
        return;
    int rounds = topology == TOPOLOGY_SELF ? 1000000 : 50000;
    run("endurance", endurance_body, rounds, 500, whole, whole);
    run("endurance", endurance_body, rounds / 20, 400, warp, warp);
    run("endurance", endurance_body, rounds / 50, 48 * 8, thread, thread);
    run("endurance", endurance_body, rounds / 50, 400, pinned, pinned);
}
