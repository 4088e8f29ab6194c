/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernels, as C functions that launch them. */
#ifndef HALO_KERNELS_H
#define HALO_KERNELS_H

#include <cuda_runtime_api.h>

#include "exchange.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The threads of a block. Each row is a warp. */
enum { BLOCK_X = 32, BLOCK_Y = 8 };

/* What every kernel takes, by value. */
struct problem {
    struct geometry geometry;
    double *fields[2];
    struct face_handles handles[2];
    int *
        tickets; /* two counters, from which the persistent kernel draws tiles in alternate steps */
};

/* One step, whose blocks mark the six faces as they finish. */
cudaError_t launch_step(const struct problem *problem, int step, cudaStream_t stream);

/* The same, and the kernel ends only when the halos have arrived. */
cudaError_t launch_step_and_wait(const struct problem *problem, int step, cudaStream_t stream);

/* Steps 0 to `steps` in one kernel. The host starts both exchanges before it, and completes them
 * after it. `resident` comes from count_resident_blocks. */
cudaError_t launch_all_steps(const struct problem *problem, int steps, int resident,
                             cudaStream_t stream);
cudaError_t count_resident_blocks(int device, int *resident);

/* The baseline: the same stencil on a range of tiles, and copies between faces and a buffer. */
cudaError_t launch_tiles(const struct problem *problem, int step, int begin, int end,
                         cudaStream_t stream);
cudaError_t launch_pack(const struct problem *problem, int step, double *outgoing,
                        cudaStream_t stream);
cudaError_t launch_unpack(const struct problem *problem, int step, double *incoming,
                          cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
