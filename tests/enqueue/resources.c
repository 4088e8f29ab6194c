/* SPDX-License-Identifier: BSD-3-Clause */
/* What the helper thread and the messages cost. */
#include "cases.h"
#include "properties/process.h"

#include <glob.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

/* How often the helper has left a core, or -1 if there is no helper. CUDA's threads never rest. */
static long helper_switches(void)
{
    glob_t tasks;
    long total = -1, count;
    CHECK_EQ(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
    for (size_t i = 0; i < tasks.gl_pathc && total < 0; i++) {
        char line[256];
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (!file)
            continue;
        if (fgets(line, sizeof line, file) && strstr(line, "partix-enqueue"))
            total = 0;
        while (total >= 0 && fgets(line, sizeof line, file))
            total +=
                strstr(line, "ctxt_switches") && sscanf(line, "%*s %ld", &count) == 1 ? count : 0;
        fclose(file);
    }
    globfree(&tasks);
    return total;
}

static void start_nothing(MPIX_Request *request, int qtype, void *queue)
{
    CHECK_OK(MPIX_Isend_enqueue(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, request, qtype,
                                queue));
}

/* MPI_Finalize calls this first of all. A thread that has been joined may linger in /proc. */
static int expect_no_helper(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    MPIX_Request request;
    CHECK_ERROR(
        MPIX_Isend_enqueue(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request, ON_STREAM),
        MPI_ERR_OTHER, "MPI_Finalize has begun");
    for (int tries = 0; helper_switches() >= 0; tries++) {
        CHECK_MSG(tries < 1000, "the helper may call MPI during MPI_Finalize");
        test_sleep_us(10000);
    }
    return MPI_SUCCESS;
}

void lazy_thread(void)
{
    int key;
    CHECK_OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, expect_no_helper, &key, NULL));
    CHECK_OK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
    CHECK_OK(MPI_Comm_free_keyval(&key));

    MPIX_Request request;
    CHECK_EQ(helper_switches(), -1);
    start_nothing(&request, ON_STREAM);
    CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(helper_switches() >= 0);
}

static bool helper_sleeps(void)
{
    long before = helper_switches();
    test_sleep_us(200000);
    return helper_switches() == before;
}

/* A complete message whose handle is still held needs no polling either. */
void idle(void)
{
    MPIX_Request held, replayed;
    cudaGraph_t graph;
    start_nothing(&held, ON_STREAM);
    start_nothing(&replayed, MPIX_QUEUE_CUDA_GRAPH, &graph);
    CHECK_CUDA(cudaGraphDestroy(graph));
    synchronize();
    for (int tries = 0; !helper_sleeps(); tries++)
        CHECK_MSG(tries < 25, "the helper keeps waking");
    CHECK(helper_sleeps());
    CHECK_OK(MPIX_Wait(&held, MPI_STATUS_IGNORE));
    CHECK_OK(MPIX_Request_free(&replayed));
}

enum { BATCH = 50 };

/* 2 * BATCH operations, whose lives end in each of the ways by turns. */
static void run_batch(const struct area *out, const struct area *in, int number)
{
    MPIX_Request requests[2 * BATCH];
    int *to = (int *)in->data, *from = (int *)out->data;
    bool captures = number % 4 == 3;
    test_fill(out->image, 0, out->size, number);
    area_upload(out);
    if (captures)
        CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < BATCH; i++) {
        CHECK_OK(MPIX_Irecv_enqueue(&to[i], 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[i],
                                    ON_STREAM));
        CHECK_OK(MPIX_Isend_enqueue(&from[i], 1, MPI_INT, next, 0, MPI_COMM_WORLD,
                                    &requests[BATCH + i], ON_STREAM));
        if (number % 4 == 1)
            CHECK_OK(MPIX_Request_free(&requests[BATCH + i]));
    }
    CHECK_OK(number % 16 == 2
                 ? MPIX_Waitall(2 * BATCH, requests, MPI_STATUSES_IGNORE)
                 : MPIX_Waitall_enqueue(2 * BATCH, requests, MPI_STATUSES_IGNORE, ON_STREAM));
    if (captures) {
        cudaGraph_t graph;
        CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
        cudaGraphExec_t exec = chain(1, &graph);
        CHECK_CUDA(cudaGraphLaunch(exec, stream));
        CHECK_CUDA(cudaGraphExecDestroy(exec));
    }
    area_download(in);
    synchronize();
    CHECK_PAYLOAD(in->image, 0, in->size, number);
}

static long footprint(void)
{
    return (long)mallinfo2().uordblks + process_memory("Pss_Shmem");
}

/* The limit is a third of the smallest block, for each operation. */
void endurance(void)
{
    enum { WARM_UP = 32, OPERATIONS = 100000, GROWTH_MOST = 20 * OPERATIONS };
    struct area out = area_open(DEVICE, BATCH * sizeof(int)), in = area_open(DEVICE, out.size);
    long before = 0;
    for (int number = 0; number < WARM_UP + OPERATIONS / (2 * BATCH); number++) {
        before = number == WARM_UP ? footprint() : before;
        run_batch(&out, &in, number);
    }
    long growth = footprint() - before;
    printf("rank %d: memory grew by %ld bytes in %d operations\n", test_rank, growth, OPERATIONS);
    CHECK(growth < GROWTH_MOST);
    area_close(&out);
    area_close(&in);
}
