/* SPDX-License-Identifier: BSD-3-Clause */
/* Ends the job when a CUDA call fails. */
#ifndef EXAMPLE_CHECK_CUDA_H
#define EXAMPLE_CHECK_CUDA_H

#include <cuda_runtime_api.h>

#include "example.h"

#define CHECK(call) check_cuda(call, #call)

static inline void check_cuda(cudaError_t error, const char *call)
{
    if (error != cudaSuccess)
        fatal(call, cudaGetErrorString(error));
}

#endif
