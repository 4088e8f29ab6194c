/* SPDX-License-Identifier: BSD-3-Clause */
/* Measures each GPU target in turns with its baseline. One rank sends to itself; of two, the second
 * is a CPU rank. MPI errors are fatal. */
#include "gpu/bench.h"

#include <stdarg.h>
#include <string.h>

struct bench bench;
const char *const memory_names[] = {"device", "pinned", "malloc", "Alloc_mem"};

static const struct measurement {
    const char *name;
    void (*run)(void);
} measurements[] = {{"trigger", measure_trigger},
                    {"device", measure_device_latency},
                    {"pinned", measure_pinned_latency},
                    {"bandwidth", measure_bandwidth},
                    {"stencil", measure_stencil}};

enum { MEASUREMENTS = sizeof(measurements) / sizeof(measurements[0]) };

void *bench_allocate(enum memory memory, size_t bytes)
{
    void *buffer = NULL;
    if (memory == MEMORY_DEVICE)
        CUDA(cudaMalloc(&buffer, bytes));
    else if (memory == MEMORY_PINNED)
        CUDA(cudaHostAlloc(&buffer, bytes, cudaHostAllocMapped));
    else if (memory == MEMORY_MPIX)
        MPIX_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &buffer);
    else
        buffer = malloc(bytes);
    REQUIRE(buffer != NULL, "out of memory");
    return memory == MEMORY_DEVICE ? buffer : memset(buffer, 0, bytes);
}

void bench_release(enum memory memory, void *buffer)
{
    if (memory == MEMORY_DEVICE)
        CUDA(cudaFree(buffer));
    else if (memory == MEMORY_PINNED)
        CUDA(cudaFreeHost(buffer));
    else if (memory == MEMORY_MPIX)
        MPIX_Free_mem(buffer);
    else
        free(buffer);
}

void bench_synchronize(int stream)
{
    CUDA(cudaStreamSynchronize(bench.streams[stream]));
    verdict_check(bench.verdict);
}

void bench_print(const char *format, ...)
{
    if (!bench.on_gpu)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

static const struct measurement *find(const char *name)
{
    for (int i = 0; i < MEASUREMENTS; i++)
        if (strcmp(measurements[i].name, name) == 0)
            return &measurements[i];
    REQUIRE(false, "usage: gpu-bench [trigger] [device] [pinned] [bandwidth] [stencil]");
    return NULL;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i < argc; i++)
        find(argv[i]);
    require_gpu(rank, ranks);

    bench = (struct bench){.on_gpu = rank == 0, .alone = ranks == 1, .peer = ranks - 1 - rank};
    if (bench.on_gpu) {
        kernels_load();
        for (int i = 0; i < 2; i++)
            CUDA(cudaStreamCreateWithFlags(&bench.streams[i], cudaStreamNonBlocking));
        bench.verdict = bench_allocate(MEMORY_PINNED, sizeof(struct verdict));
    }

    for (int i = 0; i < (argc > 1 ? argc - 1 : MEASUREMENTS); i++)
        (argc > 1 ? find(argv[i + 1]) : &measurements[i])->run();
    MPI_Finalize();
    return EXIT_SUCCESS;
}
