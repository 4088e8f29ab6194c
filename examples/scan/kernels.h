/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernels, as C functions that launch them. */
#ifndef SCAN_KERNELS_H
#define SCAN_KERNELS_H

#include <cuda_runtime_api.h>

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One stage: a block for each tile, and one that relays the carries beside them. */
cudaError_t launch_stage(const struct work *work, int stage, cudaStream_t stream);

/* The baseline: the tiles alone, and a copy of some rows' values to or from pinned memory. */
cudaError_t launch_tiles(const struct work *work, int stage, cudaStream_t stream);
cudaError_t launch_copy(scan_value *to, const scan_value *from, struct range rows,
                        cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
