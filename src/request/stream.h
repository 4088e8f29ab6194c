/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations in stream order. Their requests have a view for kernels. */
#ifndef PARTIX_REQUEST_STREAM_H
#define PARTIX_REQUEST_STREAM_H

#include "gpu.h"
#include "pair/pair.h"

/* Starts rounds, or waits for them. */
bool stream_enqueue_rounds(bool starts, int count, struct partix_request *const requests[],
                           struct CUstream_st *stream, struct failure *failure);

bool stream_enqueue_marks(struct partix_request *request, struct range partitions,
                          struct CUstream_st *stream, struct failure *failure);

#endif
