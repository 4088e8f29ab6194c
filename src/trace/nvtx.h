/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranges and marks in the NVTX domain "partix". They do nothing unless a tool is attached. */
#ifndef PARTIX_TRACE_NVTX_H
#define PARTIX_TRACE_NVTX_H

#include "trace/event.h"

/* Looks for an attached tool, such as Nsight Systems. Call this before the other functions. */
void nvtx_open(void);
bool nvtx_attached(void);

/* Returns the range to pass to nvtx_end_round. */
uint64_t nvtx_begin_round(const struct subject *subject, uint64_t round);
void nvtx_end_round(uint64_t range);
void nvtx_mark(const struct subject *subject, enum event_kind kind, int partition);

#endif
