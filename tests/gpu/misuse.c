/* SPDX-License-Identifier: BSD-3-Clause */
/* Misuse in a kernel fails both Waits with the cause, and releases kernels and streams. */
#include "pair.h"

#include <string.h>

static const struct kind {
    const char *name;
    enum role culprit;
    const char *cause; /* part of the message */
} kinds[] = {
    [MISUSE_PREADY_RANGE] = {"pready-out-of-range", SENDER, "range"},
    [MISUSE_PREADY_BLOCK_NEGATIVE] = {"pready-block-negative", SENDER, "range"},
    [MISUSE_PREADY_TWICE] = {"pready-twice", SENDER, "twice"},
    [MISUSE_LOW_ABOVE_HIGH] = {"low-above-high", SENDER, "argument"},
    [MISUSE_PARRIVED_ON_SEND] = {"parrived-on-send", SENDER, "send"},
    [MISUSE_PREADY_ON_RECEIVE] = {"pready-on-receive", RECEIVER, "receive"},
    [MISUSE_PARRIVED_RANGE] = {"parrived-out-of-range", RECEIVER, "range"},
};

static void expect_failure(struct endpoint *end, const struct kind *kind, int kernel_class)
{
    char message[MPI_MAX_ERROR_STRING];
    int length, error_class;
    endpoint_step(end, "MPIX_Wait after the misuse");
    int code = MPIX_Wait(&end->request, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_Error_class(code, &error_class));
    CHECK_OK(MPI_Error_string(code, message, &length));
    if (code == MPI_SUCCESS || error_class != kernel_class || !strstr(message, kind->cause))
        case_fail(
            "Wait gave class %d and \"%s\", not an error of the kernel's class %d with \"%s\"",
            error_class, message, kernel_class, kind->cause);
}

static void failing_round(struct pair *pair, bool streams_wait)
{
    enum misuse misuse = pair->scenario->argument;
    const struct kind *kind = &kinds[misuse];
    struct endpoint *culprit = pair->ends[kind->culprit];

    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        endpoint_start(end);
        if (!side_uses_gpu(&end->side))
            continue;
        if (role == RECEIVER) {
            struct job spinner = endpoint_job(end);
            spinner.data = NULL;
            launch_round(&spinner, end->stream);
        }
        if (streams_wait)
            CHECK_OK(MPIX_Pwait_enqueue(1, &end->request, end->stream));
    }
    case_step("the barrier before the misuse");
    test_barrier();

    /* The sender's report is free, since it has no kernel that reports in this round. */
    int kernel_class = MPI_SUCCESS;
    if (culprit) {
        struct job job = endpoint_job(culprit);
        job.report = gpu.reports[SENDER];
        endpoint_step(culprit, "the kernel that misuses the request");
        launch_misuse(&job, misuse, gpu.spare_stream);
        CHECK_CUDA(cudaStreamSynchronize(gpu.spare_stream));
        kernel_class = job.report->error;
    }
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &kernel_class, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));

    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (end && side_uses_gpu(&end->side)) {
            endpoint_step(end, "waiting for the failure to release the stream");
            CHECK_CUDA(cudaStreamSynchronize(end->stream));
        }
    }
    for (int role = 0; role < ROLES; role++)
        if (pair->ends[role])
            expect_failure(pair->ends[role], kind, kernel_class);
}

static void in_first_round(struct pair *pair)
{
    failing_round(pair, false);
}

static void on_settled_route(struct pair *pair)
{
    pair_settle(pair);
    failing_round(pair, true);
}

void run_misuse(void)
{
    const struct side kernel = {.memory = MEMORY_DEVICE, .trigger = TRIGGER_BLOCK};
    const struct side cpu = {.memory = MEMORY_MALLOC, .trigger = TRIGGER_HOST};
    const struct side victim = topology == TOPOLOGY_CPU_PEER ? cpu : kernel;

    for (int settled = 0; settled < 2; settled++)
        for (int i = 0; i < TEST_COUNT(kinds); i++)
            scenario_run((struct scenario){.group = settled ? "misuse-later" : "misuse-first",
                                           .label = kinds[i].name,
                                           .bytes = SMALL,
                                           .send = kinds[i].culprit == SENDER ? kernel : victim,
                                           .receive = kinds[i].culprit == SENDER ? victim : kernel,
                                           .body = settled ? on_settled_route : in_first_round,
                                           .argument = i});
}
