/* SPDX-License-Identifier: BSD-3-Clause */
/* A ring in one persistent block that restarts all its requests with one call. The cases vary the
 * number of requests, the size of the block and the alignment of the buffers. */
#include "kernels.h"

#include <cstdlib>
#include <cstring>
#include <vector>

namespace
{

constexpr int ROUNDS = 4, PARTITIONS = 2, MAX_PAIRS = 20;

struct shape {
    int pairs, threads;
    enum form form;
    unsigned bytes; /* of a partition */
    int send_offset, receive_offset;
    bool pinned;
};

struct ring {
    struct shape shape;
    MPIX_Prequest prequests[2 * MAX_PAIRS]; /* a send, then its receive */
    unsigned char *sent, *received;
    volatile int *faults;
};

__device__ void expect(const ring &ring, bool condition)
{
    if (!condition)
        *ring.faults = 1;
}

__device__ void restart(const ring &ring, int count)
{
    if (ring.shape.form == FORM_BLOCK)
        return expect(ring, MPIX_Pnext_round_all_block(count, ring.prequests) == MPI_SUCCESS);
    __syncthreads();
    if (ring.shape.form == FORM_WARP && threadIdx.x < unsigned(warpSize))
        expect(ring, MPIX_Pnext_round_all_warp(count, ring.prequests) == MPI_SUCCESS);
    if (ring.shape.form == FORM_THREAD && threadIdx.x == 0)
        expect(ring, MPIX_Pnext_round_all(count, ring.prequests) == MPI_SUCCESS);
    __syncthreads();
}

/* Nobody polls the second partition, so the restart has that one to wait for, or to copy. */
__global__ void circulate(const __grid_constant__ ring ring)
{
    const unsigned bytes = ring.shape.bytes, message = PARTITIONS * bytes;
    for (int round = 1; round <= ROUNDS; round++) {
        if (round > 1)
            restart(ring, 2 * ring.shape.pairs);
        for (int pair = 0; pair < ring.shape.pairs; pair++) {
            for (unsigned i = pair * message + threadIdx.x; i < (pair + 1) * message;
                 i += blockDim.x)
                ring.sent[i] = test_byte(round, i);
            for (int partition = 0; partition < PARTITIONS; partition++)
                expect(ring, MPIX_Pready_block(partition, ring.prequests[2 * pair]) == MPI_SUCCESS);
        }
        for (int pair = 0; pair < ring.shape.pairs; pair++) {
            expect(ring, MPIX_Parrived_wait_block(ring.prequests[2 * pair + 1], 0) == MPI_SUCCESS);
            for (unsigned i = pair * message + threadIdx.x; i < pair * message + bytes;
                 i += blockDim.x)
                expect(ring, ring.received[i] == test_byte(round, i));
        }
    }
}

__global__ void mark_one(MPIX_Prequest prequest, volatile int *result)
{
    *result = MPIX_Pready_block(0, prequest);
}

unsigned char *allocate(size_t bytes, bool pinned)
{
    void *buffer = nullptr;
    CHECK_CUDA(pinned ? cudaMallocHost(&buffer, bytes) : cudaMalloc(&buffer, bytes));
    return static_cast<unsigned char *>(buffer);
}

void run(const shape &shape)
{
    test_context("%d pairs, %d threads, form %d, %u bytes", shape.pairs, shape.threads, shape.form,
                 shape.bytes);
    const size_t message = size_t(PARTITIONS) * shape.bytes, total = shape.pairs * message;
    unsigned char *sent = allocate(total + 16, shape.pinned);
    unsigned char *received = allocate(total + 16, shape.pinned), *faults = allocate(4, true);
    ring ring = {shape,
                 {},
                 sent + shape.send_offset,
                 received + shape.receive_offset,
                 reinterpret_cast<int *>(faults)};
    *ring.faults = 0;
    MPIX_Request requests[2 * MAX_PAIRS];
    const int count = 2 * shape.pairs, next = (test_rank + 1) % test_size;
    const int previous = (test_rank + test_size - 1) % test_size;
    for (int pair = 0; pair < shape.pairs; pair++) {
        CHECK_OK(MPIX_Psend_init(ring.sent + pair * message, PARTITIONS, shape.bytes, MPI_BYTE,
                                 next, pair, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[2 * pair]));
        CHECK_OK(MPIX_Precv_init(ring.received + pair * message, PARTITIONS, shape.bytes, MPI_BYTE,
                                 previous, pair, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &requests[2 * pair + 1]));
    }
    for (int i = 0; i < count; i++)
        CHECK_OK(MPIX_Prequest_create(requests[i], &ring.prequests[i]));

    CHECK_OK(MPIX_Startall(count, requests));
    if (shape.form == FORM_BLOCK)
        CHECK_OK(MPIX_Pbuf_prepareall(count, requests));
    for (int i = count - 1; i >= 0 && shape.form != FORM_BLOCK; i--) /* a receive first */
        CHECK_OK(MPIX_Pbuf_prepare(requests[i]));
    for (int i = 0; i < count && test_size == 1 && !getenv("PARTIX_GPU_DIRECT"); i++)
        CHECK_EQ(strcmp(partix_request_route(requests[i]), "gpu-direct") == 0, !shape.pinned);
    circulate<<<1, shape.threads>>>(ring);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_OK(MPIX_Waitall(count, requests, MPI_STATUSES_IGNORE));
    CHECK_EQ(*ring.faults, 0);
    std::vector<unsigned char> last(total);
    CHECK_CUDA(cudaMemcpy(last.data(), ring.received, total, cudaMemcpyDefault));
    CHECK_PAYLOAD(last.data(), 0, total, ROUNDS);

    for (int i = 0; i < count; i++)
        CHECK_OK(MPIX_Request_free(&requests[i]));
    for (unsigned char *buffer : {sent, received})
        CHECK_CUDA(shape.pinned ? cudaFreeHost(buffer) : cudaFree(buffer));
    CHECK_CUDA(cudaFreeHost(faults));
}

void requests_restart_together()
{
    static const shape shapes[] = {
        {1, 64, FORM_BLOCK, 4096, 0, 0, false},     {2, 1, FORM_BLOCK, 100, 3, 3, false},
        {3, 5, FORM_BLOCK, 1001, 4, 8, false},      {MAX_PAIRS, 48, FORM_BLOCK, 1040, 8, 8, false},
        {MAX_PAIRS, 64, FORM_WARP, 24, 0, 8, true}, {2, 20, FORM_WARP, 20000, 5, 5, false},
        {2, 1024, FORM_BLOCK, 140008, 8, 8, false}, {3, 100, FORM_THREAD, 9000, 0, 0, false}};
    for (const shape &shape : shapes)
        run(shape);
}

/* The library's number is changed here, which is the same to the call as a change of its own. */
void another_abi_is_told_to_recompile()
{
    unsigned char *buffer = allocate(8, false), *result = allocate(sizeof(int), true);
    MPI_Comm comm;
    MPIX_Request request;
    MPIX_Prequest prequest;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    CHECK_OK(
        MPIX_Psend_init(buffer, 1, 8, MPI_BYTE, MPI_PROC_NULL, 0, comm, MPI_INFO_NULL, &request));
    CHECK_OK(MPIX_Prequest_create(request, &prequest));
    const uint8_t other = PARTIX_DEVICE_ABI + 1;
    CHECK_CUDA(
        cudaMemcpy(const_cast<uint8_t *>(&prequest.device->abi), &other, 1, cudaMemcpyDefault));
    CHECK_OK(MPIX_Start(&request));
    mark_one<<<1, 64>>>(prequest, reinterpret_cast<int *>(result));
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_EQ(*reinterpret_cast<int *>(result), MPI_ERR_REQUEST);
    CHECK_ERROR(MPIX_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "recompile");
    CHECK_OK(MPIX_Request_free(&request));
    CHECK_OK(MPI_Comm_free(&comm));
    CHECK_CUDA(cudaFree(buffer));
    CHECK_CUDA(cudaFreeHost(result));
}

} // namespace

int main(int argc, char **argv)
{
    static const test_case cases[] = {TEST_CASE(requests_restart_together),
                                      TEST_CASE(another_abi_is_told_to_recompile)};
    if (!partix_query_cuda_support())
        test_skip("no GPU");
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
