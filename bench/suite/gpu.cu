/* SPDX-License-Identifier: BSD-3-Clause */
#include "gpu.h"

#include <cuda_runtime.h>

enum { BLOCK_THREADS = 256 };

static void (*on_failure)(const char *reason);
static cudaStream_t stream;
static int *wrong; /* pinned */

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        on_failure(cudaGetErrorString(error));
}

static __global__ void produce(unsigned char *buffer, int first, size_t bytes, int stamp,
                               MPIX_Prequest prequest)
{
    int partition = first + (int)blockIdx.x;
    if (stamp != NO_STAMP)
        for (size_t i = threadIdx.x * CACHE_LINE; i < bytes; i += BLOCK_THREADS * CACHE_LINE)
            buffer[partition * bytes + i] = (unsigned char)stamp;
    if (prequest.device)
        MPIX_Pready_block(partition, prequest);
}

static __global__ void consume(const unsigned char *buffer, size_t bytes, int stamp, int *differs)
{
    for (size_t i = threadIdx.x * CACHE_LINE; i < bytes; i += BLOCK_THREADS * CACHE_LINE)
        if (buffer[blockIdx.x * bytes + i] != stamp)
            *differs = 1;
}

const char *gpu_open(int local_rank, void (*fail)(const char *reason))
{
    int devices = 0;
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess || devices == 0)
        return cudaGetErrorString(error != cudaSuccess ? error : cudaErrorNoDevice);

    on_failure = fail;
    check(cudaSetDevice(local_rank % devices));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    wrong = static_cast<int *>(gpu_allocate(sizeof *wrong, true));
    return nullptr;
}

void *gpu_allocate(size_t bytes, bool pinned)
{
    void *buffer = nullptr;
    check(pinned ? cudaHostAlloc(&buffer, bytes, cudaHostAllocMapped) : cudaMalloc(&buffer, bytes));
    return buffer;
}

void gpu_free(void *buffer, bool pinned)
{
    check(pinned ? cudaFreeHost(buffer) : cudaFree(buffer));
}

void gpu_copy(void *to, const void *from, size_t bytes)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    gpu_synchronize();
}

void gpu_produce(unsigned char *buffer, int first, int count, int partition_bytes, int stamp,
                 MPIX_Prequest prequest)
{
    produce<<<count, BLOCK_THREADS, 0, stream>>>(buffer, first, partition_bytes, stamp, prequest);
    check(cudaGetLastError());
}

void gpu_synchronize(void)
{
    check(cudaStreamSynchronize(stream));
}

bool gpu_has_stamp(const unsigned char *buffer, int partitions, int partition_bytes, int stamp)
{
    *wrong = 0;
    consume<<<partitions, BLOCK_THREADS, 0, stream>>>(buffer, partition_bytes, stamp, wrong);
    check(cudaGetLastError());
    gpu_synchronize();
    return !*wrong;
}
