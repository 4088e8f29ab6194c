/* SPDX-License-Identifier: BSD-3-Clause */
/* The payload of the GPU benchmarks, and their in-kernel clock. Nothing here depends on partix. */
#ifndef BENCH_GPU_MESSAGE_H
#define BENCH_GPU_MESSAGE_H

#include <cuda_runtime_api.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __CUDACC__
#define MESSAGE_INLINE static inline __host__ __device__
#else
#define MESSAGE_INLINE static inline
#endif

enum { EXIT_NO_GPU = 77, MESSAGE_SIZES = 4, MESSAGE_MAX_THREADS = 512 };

static const int message_bytes[MESSAGE_SIZES] = {8, 512, 4096, 65536};

#define REQUIRE(condition, text) require(__FILE__, __LINE__, condition, text)
#define CUDA(call) require_cuda(__FILE__, __LINE__, call)

static inline void require(const char *file, int line, bool holds, const char *text)
{
    if (holds)
        return;
    printf("\n%s:%d: FAILED: %s\n", file, line, text);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

static inline void require_cuda(const char *file, int line, cudaError_t code)
{
    require(file, line, code == cudaSuccess, cudaGetErrorString(code));
}

/* Collective. Exits unless rank 0 has a GPU and at most one rank stands against it. */
static inline void require_gpu(int rank, int ranks)
{
    int devices = 0;
    REQUIRE(ranks <= 2, "run this on one rank, or on two for a GPU rank against a CPU rank");
    if (rank == 0 && cudaGetDeviceCount(&devices) != cudaSuccess)
        devices = 0;
    MPI_Bcast(&devices, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (devices > 0)
        return;
    if (rank == 0)
        printf("SKIPPED: no GPU\n");
    MPI_Finalize();
    exit(EXIT_NO_GPU);
}

/* Every word of every message differs, so that a stale or misplaced one shows. */
MESSAGE_INLINE uint64_t message_word(unsigned serial, unsigned index)
{
    return (uint64_t)serial << 32 | index;
}

/* A trip is a message and its answer. */
MESSAGE_INLINE unsigned message_serial(unsigned trip, bool answer)
{
    return 2 * trip + answer;
}

static inline int message_threads(unsigned words)
{
    return words <= 64 ? 32 : words <= 512 ? 256 : MESSAGE_MAX_THREADS;
}

static inline void message_write_cpu(uint64_t *data, unsigned words, unsigned serial)
{
    for (unsigned i = 0; i < words; i++)
        data[i] = message_word(serial, i);
}

static inline void message_check_cpu(const uint64_t *data, unsigned words, unsigned serial)
{
    uint64_t difference = 0;
    for (unsigned i = 0; i < words; i++)
        difference |= data[i] ^ message_word(serial, i);
    REQUIRE(difference == 0, "the CPU received a wrong payload");
}

/* What kernels tell the host, in pinned memory. */
struct verdict {
    double trip_ns; /* the mean of the timed intervals */
    unsigned wrong;
};

static inline void verdict_check(const volatile struct verdict *verdict)
{
    REQUIRE(!verdict->wrong, "a kernel received a wrong payload");
}

#ifdef __CUDACC__
/* In these two the calling thread takes words first, first + step, ... */
static inline __device__ void message_write(uint64_t *data, unsigned words, unsigned serial,
                                            unsigned first, unsigned step)
{
    for (unsigned i = first; i < words; i += step)
        data[i] = message_word(serial, i);
}

static inline __device__ void message_check(const uint64_t *data, unsigned words, unsigned serial,
                                            unsigned first, unsigned step,
                                            volatile verdict *verdict)
{
    /* Loads go in batches, since each from pinned memory takes a trip across PCIe. */
    constexpr unsigned BATCH = 16;
    uint64_t difference = 0;
    for (unsigned base = first; base < words; base += BATCH * step) {
        uint64_t held[BATCH];
        for (unsigned k = 0; k < BATCH; k++)
            held[k] = base + k * step < words ? data[base + k * step]
                                              : message_word(serial, base + k * step);
        for (unsigned k = 0; k < BATCH; k++)
            difference |= held[k] ^ message_word(serial, base + k * step);
    }
    if (difference)
        verdict->wrong = 1;
}

static inline __device__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static inline __device__ void pause_for(unsigned duration_ns)
{
    for (uint64_t start = nanoseconds(); nanoseconds() - start < duration_ns;)
        continue;
}

/* Counts cycles, because the nanosecond timer may tick only once a microsecond, and converts them
 * at the rate seen over its whole life. */
class stopwatch
{
  public:
    __device__ stopwatch()
    {
        born_ns = nanoseconds();
        born_cycles = clock64();
    }

    __device__ void start()
    {
        cycles -= clock64();
    }

    __device__ void stop()
    {
        cycles += clock64();
    }

    __device__ double total_ns() const
    {
        return double(cycles) * double(nanoseconds() - born_ns) / double(clock64() - born_cycles);
    }

  private:
    uint64_t born_ns;
    long long born_cycles;
    long long cycles = 0;
};
#endif

#endif
