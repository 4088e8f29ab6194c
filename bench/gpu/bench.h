/* SPDX-License-Identifier: BSD-3-Clause */
/* What the measurements of gpu-bench share. Rank 0 has the GPU; rank 1, if any, never calls CUDA.
 */
#ifndef BENCH_GPU_BENCH_H
#define BENCH_GPU_BENCH_H

#include "gpu/kernels.h"
#include "support/measure.h"

enum memory { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MALLOC, MEMORY_MPIX };

struct bench {
    bool on_gpu;
    bool alone;
    int peer;
    cudaStream_t streams[2];
    volatile struct verdict *verdict;
};

extern struct bench bench;
extern const char *const memory_names[];

void *bench_allocate(enum memory memory, size_t bytes);
void bench_release(enum memory memory, void *buffer);

/* Waits for one of the two streams, and stops if a kernel saw a wrong payload. */
void bench_synchronize(int stream);

/* Prints on rank 0. A line of results ends with a verdict in brackets. */
__attribute__((format(printf, 1, 2))) void bench_print(const char *format, ...);

static inline const char *bench_verdict(bool met)
{
    return met ? "met" : "MISSED";
}

void measure_trigger(void);
void measure_device_latency(void);
void measure_pinned_latency(void);
void measure_bandwidth(void);
void measure_stencil(void);

#endif
