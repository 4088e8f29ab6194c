/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernels of the GPU tests, and what they tell the host. */
#ifndef PARTIX_TEST_GPU_KERNELS_H
#define PARTIX_TEST_GPU_KERNELS_H

#include "support/test.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK_CUDA(call) check_cuda(__FILE__, __LINE__, #call, call)

static inline void check_cuda(const char *file, int line, const char *call, cudaError_t code)
{
    if (code != cudaSuccess)
        test_fail(file, line, "%s: %s", call, cudaGetErrorString(code));
}

enum { MAX_PARTITIONS = 1024 };

/* Where the bytes of a packed message lie in a buffer. */
struct placement {
    const uint16_t *element; /* the offset of each byte of one element; null if contiguous */
    uint32_t size;
    uint32_t extent;
};

TEST_INLINE size_t placement_offset(const struct placement *placement, uint32_t position)
{
    if (!placement->element)
        return position;
    return (size_t)(position / placement->size) * placement->extent +
           placement->element[position % placement->size];
}

enum call_state { CALL_NOT_MADE, CALL_ENTERED, CALL_RETURNED };

/* In pinned memory and written with plain stores, so that it can be read while a kernel hangs. */
struct report {
    uint64_t wrong; /* one wrong byte: position << 32 | round << 8 | value; 0 if there is none */
    unsigned round; /* the latest that a kernel began */
    int error;      /* what a call returned, if not MPI_SUCCESS */
    unsigned char calls[MAX_PARTITIONS]; /* an enum call_state for each partition */
};

/* Who handles a partition, and with which call. */
enum form {
    FORM_SILENT, /* a block writes or checks it, and makes no call */
    FORM_THREAD, /* one thread does all */
    FORM_LEADER, /* a block writes or checks it, and its first thread makes the plain call */
    FORM_WARP,
    FORM_BLOCK,
    FORM_RANGE, /* as FORM_LEADER, several partitions to a call; senders only */
    FORM_LIST,
    FORMS,
};

/* A sender writes partitions and marks them. A receiver awaits partitions and checks them. */
struct job {
    MPIX_Prequest prequest;
    bool sends;
    enum form form;
    bool polls; /* loop on Parrived instead of calling Parrived_wait */
    int first;  /* the job covers partitions first, first + step, ... */
    int step;
    int partitions;
    int sharers;         /* how many threads, warps or blocks divide each partition */
    unsigned char *data; /* null where kernels cannot reach the buffer */
    struct placement placement;
    uint32_t partition_bytes;
    unsigned round;          /* seeds the payload */
    const unsigned *replays; /* added to `round` unless null, since a graph freezes arguments */
    volatile struct report *report;
};

enum misuse {
    MISUSE_PREADY_RANGE,
    MISUSE_PREADY_BLOCK_NEGATIVE,
    MISUSE_PREADY_TWICE,
    MISUSE_LOW_ABOVE_HIGH,
    MISUSE_PARRIVED_ON_SEND,
    MISUSE_PREADY_ON_RECEIVE,
    MISUSE_PARRIVED_RANGE,
};

/* Loads all kernels but those of launch_unloaded: a first launch may wait for running kernels. */
void kernels_load(void);

/* One round, on a grid that leaves room for other kernels. */
void launch_round(const struct job *job, cudaStream_t stream);

/* One round of a polling receiver in block or leader form, on twice the threads that the GPU can
 * hold. */
void launch_crowd(const struct job *job, cudaStream_t stream);

/* One block that does `rounds` rounds, with Pnext_round between them. */
void launch_persistent(const struct job *job, unsigned rounds, cudaStream_t stream);

void launch_misuse(const struct job *job, enum misuse misuse, cudaStream_t stream);
void launch_increment(unsigned *counter, cudaStream_t stream);

/* Like launch_increment, but each call launches a kernel that has not been loaded yet. */
void launch_unloaded(unsigned *counter, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
