/* SPDX-License-Identifier: BSD-3-Clause */
/* Buffers in the chosen kind of memory, and the data that verifies a transfer. */
#ifndef BENCH_PAYLOAD_H
#define BENCH_PAYLOAD_H

#include <stdint.h>

#include "options.h"

/* With alloc-mem, from the MPI_Alloc_mem that belongs to the method. */
unsigned char *payload_allocate(size_t bytes, enum method method);
void payload_free(unsigned char *buffer, enum method method);

/* Every byte depends on the seed and on its place. */
void payload_fill(unsigned char *buffer, size_t bytes, uint64_t seed);
bool payload_matches(const unsigned char *buffer, size_t bytes, uint64_t seed);

/* Writes one byte in every cache line of a partition in host memory. */
void payload_stamp(unsigned char *buffer, struct shape shape, int partition, int stamp);
bool payload_has_stamp(const unsigned char *buffer, struct shape shape, int stamp);

#endif
