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

static void create(cudaError_t (*allocate)(void **, size_t))
{
    int devices;
    CHECK_CUDA(cudaGetDeviceCount(&devices));
    CHECK_CUDA(cudaSetDevice(test_rank % devices));
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_CUDA(allocate(&buffer, BYTES));
    if (test_rank == 0)
        CHECK_OK(MPIX_Psend_init(buffer, SEND_PARTITIONS, BYTES / SEND_PARTITIONS, MPI_BYTE, 1, 0,
                                 MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    else
        CHECK_OK(MPIX_Precv_init(buffer, RECEIVE_PARTITIONS, BYTES / RECEIVE_PARTITIONS, MPI_BYTE,
                                 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
}

/* In step, so that the pair can move to the direct route. */
static void settle_with(cudaError_t (*allocate)(void **, size_t))
{
    MPIX_Prequest prequest;
    create(allocate);
    CHECK_OK(MPIX_Prequest_create(request, &prequest));
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_OK(MPIX_Pstart_enqueue(1, &request, stream));
        mark(0, SEND_PARTITIONS - 1);
        finish();
        test_barrier();
        test_sleep_us(round < 4 ? 20000 : 0);
    }
}

static void settle(void)
{
    settle_with(cudaMalloc);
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

static cudaError_t allocate_managed(void **address, size_t size)
{
    return cudaMallocManaged(address, size, cudaMemAttachGlobal);
}

static void managed(void)
{
    settle_with(test_rank == 0 ? allocate_managed : cudaMalloc);
    release();
}

static void without_prequests(void)
{
    create(cudaMalloc);
    CHECK_OK(MPIX_Start(&request));
    if (test_rank == 0)
        CHECK_OK(MPIX_Pready_range(0, SEND_PARTITIONS - 1, request));
    CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
    release();
}

/* No Start finds the stream empty. */
static void queued_ahead(void)
{
    MPIX_Prequest prequest;
    create(cudaMalloc);
    CHECK_OK(MPIX_Prequest_create(request, &prequest));
    /* The receiver begins only when the sender has queued all its rounds. */
    if (test_rank == 1)
        test_barrier();
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_OK(MPIX_Pstart_enqueue(1, &request, stream));
        mark(0, SEND_PARTITIONS - 1);
        CHECK_OK(MPIX_Pwait_enqueue(1, &request, stream));
    }
    if (test_rank == 0)
        test_barrier();
    CHECK_CUDA(cudaStreamSynchronize(stream));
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
    static const struct test_case cases[] = {TEST_CASE(flowing), TEST_CASE(stalled),
                                             TEST_CASE(managed), TEST_CASE(without_prequests),
                                             TEST_CASE(queued_ahead)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
