/* SPDX-License-Identifier: BSD-3-Clause */
/* A pair in device memory, from rank 0 to rank 1, whose rounds run in streams. */
#include "cue.h"
#include "gpu/kernels.h"

/* The host copies a partition of this size in two parts. */
enum { SEND_PARTITIONS = 6, RECEIVE_PARTITIONS = 2, BYTES = 6 << 20, ROUNDS = 20 };

static MPIX_Request request;
static cudaStream_t stream;
static void *buffer;

static void mark(int low, int high)
{
    if (test_rank == 0)
        CHECK_OK(MPIX_Pready_enqueue(low, high, request, stream));
}

static void finish(void)
{
    CHECK_OK(MPIX_Pwait_enqueue(1, &request, stream));
    CHECK_CUDA(cudaStreamSynchronize(stream));
}

/* In step, so that the pair can move to the direct route. */
static void settle(void)
{
    MPIX_Prequest prequest;
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_CUDA(cudaMalloc(&buffer, BYTES));
    if (test_rank == 0)
        CHECK_OK(MPIX_Psend_init(buffer, SEND_PARTITIONS, BYTES / SEND_PARTITIONS, MPI_BYTE, 1, 0,
                                 MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    else
        CHECK_OK(MPIX_Precv_init(buffer, RECEIVE_PARTITIONS, BYTES / RECEIVE_PARTITIONS, MPI_BYTE,
                                 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    CHECK_OK(MPIX_Prequest_create(request, &prequest));
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_OK(MPIX_Pstart_enqueue(1, &request, stream));
        mark(0, SEND_PARTITIONS - 1);
        finish();
        test_barrier();
        test_sleep_us(20000);
    }
}

static void release(void)
{
    CHECK_OK(MPIX_Request_free(&request));
    test_barrier();
    CHECK_CUDA(cudaFree(buffer));
    CHECK_CUDA(cudaStreamDestroy(stream));
}

static void flowing(void)
{
    settle();
    release();
}

/* Rank 1 synchronises with its stream meanwhile. */
static void stalled(void)
{
    settle();
    CHECK_OK(MPIX_Pstart_enqueue(1, &request, stream));
    mark(0, 1);
    mark(4, 4);
    if (test_rank == 0)
        cue_await();
    mark(2, 3);
    mark(5, 5);
    finish();
    release();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(flowing), TEST_CASE(stalled)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
