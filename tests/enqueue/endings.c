/* SPDX-License-Identifier: BSD-3-Clause */
/* Cases that need a process of their own: how MPI starts and ends, and a GPU that fails. */
#include "rig.h"
#include "support/library.h"

#include <string.h>

/* Only the emulator has it. */
__attribute__((weak)) void emulator_fault(void);

/* MPI_Finalize comes with a stream at work, a freed send, an unmatched receive and a live graph. */
static void finalize(void)
{
    enum { BYTES = 1 << 20 };
    struct area out = area_open(DEVICE, BYTES), in = area_open(DEVICE, BYTES);
    MPIX_Request request, unmatched;
    cudaGraph_t graphs[2];
    int never = 0;
    CHECK_OK(
        MPIX_Irecv_enqueue(&never, 1, MPI_INT, previous, 1, MPI_COMM_WORLD, &unmatched, ON_STREAM));
    CHECK_OK(MPIX_Irecv_enqueue(in.data, 4, MPI_BYTE, previous, 2, MPI_COMM_WORLD, &request,
                                MPIX_QUEUE_CUDA_GRAPH, &graphs[0]));
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, MPIX_QUEUE_CUDA_GRAPH, &graphs[1]));
    cudaGraphExec_t graph = chain(2, graphs);

    test_sleep_us(100000L * test_rank);
    test_fill(out.image, 0, BYTES, 1);
    area_upload(&out);
    CHECK_OK(MPIX_Isend_enqueue(out.data, BYTES, MPI_BYTE, next, 0, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_OK(MPIX_Request_free(&request));
    CHECK_OK(MPIX_Irecv_enqueue(in.data, BYTES, MPI_BYTE, previous, 0, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
    test_end();

    CHECK_CUDA(cudaGraphLaunch(graph, stream));
    area_download(&in);
    synchronize();
    CHECK_PAYLOAD(in.image, 0, BYTES, 1);
    CHECK_CUDA(cudaGraphExecDestroy(graph));
    CHECK_OK(MPIX_Request_free(&unmatched));
    area_close(&out);
    area_close(&in);
}

/* MPI started without partix, which then starts and stops twice. */
static void restart(void)
{
    for (int life = 1; life <= 2; life++) {
        int in = 0;
        MPIX_Request requests[2];
        CHECK_OK(MPIX_Init());
        rig_open();
        CHECK_OK(MPIX_Isend_enqueue(&life, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[0],
                                    ON_STREAM));
        CHECK_OK(MPIX_Irecv_enqueue(&in, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[1],
                                    ON_STREAM));
        CHECK_OK(MPIX_Waitall(2, requests, MPI_STATUSES_IGNORE));
        CHECK_EQ(in, life);
        CHECK_OK(MPIX_Finalize());
        CHECK_ERROR(
            MPIX_Isend_enqueue(&life, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[0], ON_STREAM),
            MPI_ERR_OTHER, "not running");
    }
    test_end();
}

static void funneled(void)
{
    int level;
    MPIX_Request request = MPIX_REQUEST_NULL;
    CHECK_OK(MPI_Query_thread(&level));
    if (level == MPI_THREAD_MULTIPLE)
        test_skip("the MPI library grants more than it is asked for");
    CHECK_ERROR(
        MPIX_Isend_enqueue(&level, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &request, ON_STREAM),
        MPI_ERR_OTHER, "MPI_THREAD_MULTIPLE");
    CHECK_ERROR(
        MPIX_Irecv_enqueue(&level, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &request, ON_STREAM),
        MPI_ERR_OTHER, "MPI_THREAD_MULTIPLE");
    CHECK(request == MPIX_REQUEST_NULL);
    test_end();
}

/* Neither the wait nor MPI_Finalize may hang on a stream that will never start the message. */
static void fault(void)
{
    MPIX_Request request;
    CHECK(emulator_fault);
    emulator_fault();
    CHECK_OK(MPIX_Isend_enqueue(&next, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &request, ON_STREAM));
    CHECK_ERROR(MPIX_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "CUDA could not complete");
    test_end();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(finalize), TEST_CASE(funneled),
                                             TEST_CASE(fault)};
    CHECK_MSG(argc == 2, "usage: enqueue-endings finalize|restart|funneled|fault");
    if (strcmp(argv[1], "restart") == 0) {
        int provided;
        CHECK_OK(UNWRAPPED(PMPI_Init_thread)(&argc, &argv, MPI_THREAD_MULTIPLE, &provided));
        CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
        CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
        restart();
        return 0;
    }
    test_begin(&argc, &argv,
               strcmp(argv[1], "funneled") == 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE);
    rig_open();
    for (int i = 0; i < TEST_COUNT(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    FAIL("no case is named %s", argv[1]);
}
