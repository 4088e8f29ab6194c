/* SPDX-License-Identifier: BSD-3-Clause */
/* All that the benchmark asks of CUDA. A CUDA error ends the run. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <partix.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CACHE_LINE = 64, NO_STAMP = -1 };

/* Returns NULL, or why there is no GPU; in that case no other call here may be made. */
const char *gpu_open(int local_rank, void (*fail)(const char *reason));

void *gpu_allocate(size_t bytes, bool pinned);
void gpu_free(void *buffer, bool pinned);
void gpu_copy(void *to, const void *from, size_t bytes);

/* Launches a block for each of `count` partitions. It writes the stamp to every cache line, unless
 * that is NO_STAMP, and marks the partition, unless the Prequest is null. */
void gpu_produce(unsigned char *buffer, int first, int count, int partition_bytes, int stamp,
                 MPIX_Prequest prequest);
void gpu_synchronize(void);

/* Reads what gpu_produce wrote. */
bool gpu_has_stamp(const unsigned char *buffer, int partitions, int partition_bytes, int stamp);

#ifdef __cplusplus
}
#endif

#endif
