/* SPDX-License-Identifier: BSD-3-Clause */
/* A kernel spins on Parrived while its process does what blocks CUDA calls. A CPU rank sends once
 * the blockage is in place. */
#include "pair.h"

#include <pthread.h>

enum hazard { FULL_GPU, FIRST_LAUNCH, DEFAULT_STREAM, CUDA_FREE, LATE_PEER, HAZARDS };

static const char *const groups[HAZARDS] = {"deadlock-full-gpu", "deadlock-first-launch",
                                            "deadlock-default-stream", "deadlock-cudafree",
                                            "deadlock-late-peer"};

/* The blocking call does not return, so the sender can only be told before it. */
enum { BLOCKAGE_US = 30000 };

static void *free_on_device_zero(void *block)
{
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_CUDA(cudaFree(block));
    return NULL;
}

static void block_cuda(struct endpoint *end, enum hazard hazard, void *allocation)
{
    if (hazard == FIRST_LAUNCH) {
        endpoint_step(end, "launching a kernel for the first time");
        launch_unloaded(gpu.counter, gpu.spare_stream);
        CHECK_CUDA(cudaStreamSynchronize(gpu.spare_stream));
    } else if (hazard == DEFAULT_STREAM) {
        unsigned word;
        endpoint_step(end, "cudaMemcpy behind the kernel");
        CHECK_CUDA(cudaMemcpy(&word, gpu.counter, sizeof(word), cudaMemcpyDeviceToHost));
    } else if (hazard == CUDA_FREE) {
        pthread_t thread;
        endpoint_step(end, "cudaFree on another thread");
        CHECK_EQ(pthread_create(&thread, NULL, free_on_device_zero, allocation), 0);
        CHECK_EQ(pthread_join(thread, NULL), 0);
    }
}

static void receive(struct endpoint *end, enum hazard hazard)
{
    void *allocation = NULL;
    if (hazard == CUDA_FREE)
        CHECK_CUDA(cudaMalloc(&allocation, 4 << 20));
    if (hazard == DEFAULT_STREAM)
        end->stream = cudaStreamLegacy;

    endpoint_start(end);
    struct job job = endpoint_job(end);
    job.polls = true;
    endpoint_step(end, "waiting for the kernel to run");
    (hazard == FULL_GPU ? launch_crowd : launch_round)(&job, end->stream);
    while (job.report->round != end->round)
        test_sleep_us(100);
    test_barrier();

    block_cuda(end, hazard, allocation);
    endpoint_synchronize(end);
    endpoint_wait(end);
    endpoint_check(end);
}

static void send(struct endpoint *end)
{
    endpoint_step(end, "waiting for the receiver's kernel to run");
    test_barrier();
    test_sleep_us(BLOCKAGE_US);
    if (end->request == MPIX_REQUEST_NULL)
        endpoint_init_request(end);
    endpoint_start(end);
    endpoint_host_calls(end);
    endpoint_finish(end);
}

/* The first round also links the pair. */
static void body(struct pair *pair)
{
    for (int round = 0; round < 2; round++) {
        if (pair->ends[RECEIVER])
            receive(pair->ends[RECEIVER], pair->scenario->argument);
        else
            send(pair->ends[SENDER]);
    }
}

void run_deadlocks(void)
{
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_LEADER};
    static const uint32_t sizes[] = {PARTITIONS * 64, LARGE};
    if (topology != TOPOLOGY_CPU_PEER)
        return;
    for (enum hazard hazard = 0; hazard < HAZARDS; hazard++)
        for (int t = 0; t < TEST_COUNT(triggers); t++)
            for (int s = 0; s < TEST_COUNT(sizes); s++)
                scenario_run(
                    (struct scenario){.group = groups[hazard],
                                      .bytes = sizes[s],
                                      .send = {.memory = MEMORY_MALLOC, .trigger = TRIGGER_HOST},
                                      .receive = {.memory = MEMORY_DEVICE, .trigger = triggers[t]},
                                      .late_sender = hazard == LATE_PEER,
                                      .body = body,
                                      .argument = hazard});
}
