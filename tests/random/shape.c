/* SPDX-License-Identifier: BSD-3-Clause */
#include "random/shape.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_BLOCKS = 2048 };

static void space_evenly(struct shape *shape, MPI_Aint first, MPI_Aint stride)
{
    for (int i = 0; i < shape->blocks; i++)
        shape->displacements[i] = first + i * stride;
}

/* Blocks in a random order, each somewhere in a slot of its own. */
static void scatter(struct shape *shape, struct rng *rng, int gap)
{
    int order[MAX_LISTED_BLOCKS];
    rng_permutation(rng, order, shape->blocks);
    for (int i = 0; i < shape->blocks; i++)
        shape->displacements[i] = order[i] * (shape->block_size + gap) + rng_below(rng, gap + 1);
}

static MPI_Datatype make_contiguous(struct shape *shape, struct rng *rng, int gap)
{
    (void)rng, (void)gap;
    MPI_Datatype type;
    space_evenly(shape, 0, shape->block_size);
    shape->extent = shape->blocks * shape->block_size;
    CHECK_OK(MPI_Type_contiguous(shape->blocks * shape->block_size, MPI_BYTE, &type));
    return type;
}

static MPI_Datatype make_vector(struct shape *shape, struct rng *rng, int gap)
{
    (void)rng;
    MPI_Datatype type;
    space_evenly(shape, 0, shape->block_size + gap);
    CHECK_OK(MPI_Type_vector(shape->blocks, shape->block_size, shape->block_size + gap, MPI_BYTE,
                             &type));
    return type;
}

static MPI_Datatype make_subarray(struct shape *shape, struct rng *rng, int gap)
{
    int rows = rng_divisor(rng, shape->blocks), planes = shape->blocks / rows;
    int width = shape->block_size + gap, height = rows + 1;
    int row = rng_below(rng, 2), column = rng_below(rng, gap + 1);
    for (int i = 0; i < shape->blocks; i++)
        shape->displacements[i] = (MPI_Aint)(i / rows * height + i % rows + row) * width + column;
    shape->extent = (MPI_Aint)planes * height * width;

    MPI_Datatype type;
    if (rng_one_in(rng, 2))
        CHECK_OK(MPI_Type_create_subarray(3, (int[]){planes, height, width},
                                          (int[]){planes, rows, shape->block_size},
                                          (int[]){0, row, column}, MPI_ORDER_C, MPI_BYTE, &type));
    else
        CHECK_OK(MPI_Type_create_subarray(
            3, (int[]){width, height, planes}, (int[]){shape->block_size, rows, planes},
            (int[]){column, row, 0}, MPI_ORDER_FORTRAN, MPI_BYTE, &type));
    return type;
}

static MPI_Datatype make_indexed(struct shape *shape, struct rng *rng, int gap)
{
    MPI_Datatype type;
    scatter(shape, rng, gap);
    CHECK_OK(MPI_Type_create_hindexed_block(shape->blocks, shape->block_size, shape->displacements,
                                            MPI_BYTE, &type));
    return type;
}

static MPI_Datatype make_struct(struct shape *shape, struct rng *rng, int gap)
{
    int lengths[MAX_LISTED_BLOCKS];
    MPI_Datatype type, block, members[MAX_LISTED_BLOCKS];
    CHECK_OK(MPI_Type_contiguous(shape->block_size, MPI_BYTE, &block));
    scatter(shape, rng, gap);
    for (int i = 0; i < shape->blocks; i++) {
        bool nested = rng_one_in(rng, 2);
        lengths[i] = nested ? 1 : shape->block_size;
        members[i] = nested ? block : MPI_BYTE;
    }
    CHECK_OK(MPI_Type_create_struct(shape->blocks, lengths, shape->displacements, members, &type));
    CHECK_OK(MPI_Type_free(&block));
    return type;
}

MPI_Datatype shape_create(struct shape *shape, struct rng *rng, int partition_size)
{
    /* The last two list their blocks. */
    static const struct {
        const char *name;
        MPI_Datatype (*make)(struct shape *shape, struct rng *rng, int gap);
    } kinds[] = {{"contiguous", make_contiguous}, {"contiguous", make_contiguous},
                 {"vector", make_vector},         {"subarray", make_subarray},
                 {"indexed", make_indexed},       {"struct", make_struct}};

    int element_size = partition_size > 0 ? rng_divisor(rng, partition_size) : 1;
    shape->count = partition_size / element_size;
    shape->block_size = rng_divisor(rng, element_size);
    shape->blocks = element_size / shape->block_size;
    shape->displacements = calloc(shape->blocks, sizeof(MPI_Aint));
    CHECK(shape->displacements);

    int gap = rng_below(rng, shape->block_size < 8 ? 3 : 17);
    int kind = rng_below(rng, TEST_COUNT(kinds) - (shape->blocks > MAX_LISTED_BLOCKS ? 2 : 0));
    shape->name = kinds[kind].name;
    shape->extent = (MPI_Aint)shape->blocks * (shape->block_size + gap);
    MPI_Datatype inner = kinds[kind].make(shape, rng, gap), type;
    CHECK_OK(MPI_Type_create_resized(inner, 0, shape->extent, &type));
    CHECK_OK(MPI_Type_free(&inner));
    CHECK_OK(MPI_Type_commit(&type));
    return type;
}

void shape_destroy(struct shape *shape)
{
    free(shape->displacements);
}

size_t shape_span(const struct shape *shape, int partitions)
{
    return (size_t)partitions * shape->count * shape->extent;
}

/* Blocks are numbered through the whole message. */
static size_t first_block(const struct shape *shape, int partition)
{
    return (size_t)partition * shape->count * shape->blocks;
}

static size_t block_offset(const struct shape *shape, size_t block)
{
    return block / shape->blocks * shape->extent + shape->displacements[block % shape->blocks];
}

void shape_fill(const struct shape *shape, unsigned char *buffer, int partition, uint64_t seed)
{
    size_t end = first_block(shape, partition + 1), size = shape->block_size;
    for (size_t block = first_block(shape, partition); block < end; block++) {
        unsigned char *bytes = buffer + block_offset(shape, block);
        for (size_t i = 0; i < size; i++)
            bytes[i] = test_byte(seed, block * size + i);
    }
}

void shape_verify(const struct shape *shape, const unsigned char *buffer, int partition,
                  uint64_t seed)
{
    size_t first = first_block(shape, partition), size = shape->block_size;
    for (size_t block = first_block(shape, partition + 1); block-- > first;) {
        const unsigned char *bytes = buffer + block_offset(shape, block);
        for (size_t i = 0; i < size; i++)
            CHECK_MSG(bytes[i] == test_byte(seed, block * size + i),
                      "partition %d: byte %zu of the message is 0x%02x, not 0x%02x (%s, %d x %zu)",
                      partition, block * size + i, bytes[i], test_byte(seed, block * size + i),
                      shape->name, shape->blocks, size);
    }
}

void shape_erase(const struct shape *shape, unsigned char *buffer, int partition)
{
    size_t end = first_block(shape, partition + 1);
    for (size_t block = first_block(shape, partition); block < end; block++)
        memset(buffer + block_offset(shape, block), TEST_BLANK, shape->block_size);
}
