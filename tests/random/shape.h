/* SPDX-License-Identifier: BSD-3-Clause */
/* A random datatype, and a model of where it puts each byte that owes nothing to the library. */
#ifndef PARTIX_TEST_SHAPE_H
#define PARTIX_TEST_SHAPE_H

#include "random/rng.h"
#include "support/test.h"

/* An element is `blocks` runs of `block_size` bytes, at the displacements. */
struct shape {
    const char *name;
    int blocks;
    int block_size;
    MPI_Aint *displacements;
    MPI_Aint extent;
    int count; /* Elements in a partition. */
};

/* Returns a committed type, which the caller frees. */
MPI_Datatype shape_create(struct shape *shape, struct rng *rng, int partition_size);
void shape_destroy(struct shape *shape);

size_t shape_span(const struct shape *shape, int partitions);

void shape_fill(const struct shape *shape, unsigned char *buffer, int partition, uint64_t seed);
void shape_verify(const struct shape *shape, const unsigned char *buffer, int partition,
                  uint64_t seed);

/* Blanks the partition's bytes and leaves the gaps alone, so that a write to one shows later. */
void shape_erase(const struct shape *shape, unsigned char *buffer, int partition);

#endif
