/* SPDX-License-Identifier: BSD-3-Clause */
/* Stubs for builds without the CUDA toolkit, which provides NVTX's header. */
#include "trace/nvtx.h"

void nvtx_open(void)
{
}

bool nvtx_attached(void)
{
    return false;
}

uint64_t nvtx_begin_round(const struct subject *subject, uint64_t round)
{
    (void)subject, (void)round;
    return 0;
}

void nvtx_end_round(uint64_t range)
{
    (void)range;
}

void nvtx_mark(const struct subject *subject, enum event_kind kind, int partition)
{
    (void)subject, (void)kind, (void)partition;
}
