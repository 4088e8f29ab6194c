/* SPDX-License-Identifier: BSD-3-Clause */
/* Enqueues Start, Wait and Pready on a CUDA stream, as launches of the library's kernels. Each
 * request must have a view for kernels. On failure, both calls return false and fill in
 * `failure`. */
#ifndef PARTIX_REQUEST_STREAM_H
#define PARTIX_REQUEST_STREAM_H

#include "gpu.h"
#include "pair/pair.h"

/* Enqueues a Start of each request or, if `starts` is false, a Wait. */
bool stream_enqueue_rounds(bool starts, int count, struct partix_request *const requests[],
                           struct CUstream_st *stream, struct failure *failure);

bool stream_enqueue_marks(struct partix_request *request, struct range partitions,
                          struct CUstream_st *stream, struct failure *failure);

#endif
