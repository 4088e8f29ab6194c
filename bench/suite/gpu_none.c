/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for gpu.cu in a build without nvcc, where gpu_open refuses. */
/* NOLINTBEGIN(misc-unused-parameters) */
#include "gpu.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *gpu_open(int local_rank, void (*fail)(const char *reason))
{
    return "this program was built without nvcc";
}

void *gpu_allocate(size_t bytes, bool pinned)
{
    abort();
}

void gpu_free(void *buffer, bool pinned)
{
    abort();
}

void gpu_copy(void *to, const void *from, size_t bytes)
{
    abort();
}

void gpu_produce(unsigned char *buffer, int first, int count, int partition_bytes, int stamp,
                 MPIX_Prequest prequest)
{
    abort();
}

void gpu_synchronize(void)
{
    abort();
}

bool gpu_has_stamp(const unsigned char *buffer, int partitions, int partition_bytes, int stamp)
{
    abort();
}
/* NOLINTEND(misc-unused-parameters) */
