/* SPDX-License-Identifier: BSD-3-Clause */
#include "random_type.h"

#include "support/test.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 40, MOST_MEMBERS = 4, MOST_DIMENSIONS = 6, LARGEST_SPREAD = 16 };

/* Calls a constructor's int form or, at random, its large-count form. */
#if MPI_VERSION >= 4
#define CONSTRUCT(source, name, ints, larges)                                                      \
    CHECK_OK(one_in(source, 3) ? MPI_Type_##name##_c larges : MPI_Type_##name ints)
#else
#define CONSTRUCT(source, name, ints, larges) CHECK_OK(MPI_Type_##name ints)
#endif

/* One list of numbers in each of the types that constructors take. */
struct list {
    int ints[MOST_BLOCKS];
    MPI_Aint aints[MOST_BLOCKS];
    MPI_Count larges[MOST_BLOCKS];
};

int random_between(struct type_source *source, int low, int high)
{
    source->state = source->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (int)((source->state >> 33) % (uint64_t)(high - low + 1));
}

static bool one_in(struct type_source *source, int chances)
{
    return random_between(source, 1, chances) == 1;
}

static void set(struct list *list, int index, int value)
{
    list->ints[index] = value;
    list->aints[index] = value;
    list->larges[index] = value;
}

static int random_length(struct type_source *source)
{
    if (one_in(source, 16))
        return 0;
    return random_between(source, 1, one_in(source, 4) ? MOST_BLOCKS : 3);
}

/* Often none, so that there are runs to merge. */
static int random_gap(struct type_source *source)
{
    return one_in(source, 2) ? 0 : random_between(source, source->may_overlap ? -4 : 1, 4);
}

static int extent_of(MPI_Datatype type)
{
    MPI_Aint low, extent;
    CHECK_OK(MPI_Type_get_extent(type, &low, &extent));
    return (int)extent;
}

static bool is_empty(MPI_Datatype type)
{
    int size;
    CHECK_OK(MPI_Type_size(type, &size));
    return size == 0;
}

static MPI_Datatype basic_type(struct type_source *source)
{
    /* No 16-byte type: Open MPI 5.0 packs those wrongly when the stride is not a multiple. */
    const MPI_Datatype choices[] = {MPI_CHAR,   MPI_SHORT,     MPI_INT,        MPI_DOUBLE,
                                    MPI_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_FLOAT_INT};
    if (source->basic != MPI_DATATYPE_NULL)
        return source->basic;
    return choices[random_between(source, 0, TEST_COUNT(choices) - 1)];
}

static void release(MPI_Datatype type, bool is_derived)
{
    if (is_derived)
        CHECK_OK(MPI_Type_free(&type));
}

static MPI_Datatype make_contiguous(struct type_source *source, MPI_Datatype old)
{
    MPI_Datatype type;
    int count = random_length(source);
    CONSTRUCT(source, contiguous, (count, old, &type), (count, old, &type));
    return type;
}

static MPI_Datatype make_vector(struct type_source *source, MPI_Datatype old)
{
    MPI_Datatype type;
    int count = random_length(source), length = random_length(source);
    int sign = one_in(source, 4) ? -1 : 1, gap = random_gap(source), extent = extent_of(old);
    int stride = sign * (length + gap), bytes = sign * (length * extent + gap);
    /* Open MPI takes a stride of -1 byte to mean the extent. */
    if (stride * extent == -1 || bytes == -1)
        return make_contiguous(source, old);
    if (one_in(source, 2))
        CONSTRUCT(source, vector, (count, length, stride, old, &type),
                  (count, length, stride, old, &type));
    else
        CONSTRUCT(source, create_hvector, (count, length, bytes, old, &type),
                  (count, length, bytes, old, &type));
    return type;
}

/* Lays out blocks of the given widths one after another, in the list's order or with some swaps. */
static void place_blocks(struct type_source *source, int count, const int widths[],
                         struct list *places)
{
    int order[MOST_BLOCKS];
    bool shuffle = one_in(source, 3), dense = one_in(source, 3);
    for (int i = 0; i < count; i++) {
        int other = shuffle ? random_between(source, 0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    int next = random_between(source, -8, 8);
    for (int i = 0; i < count; i++) {
        set(places, order[i], next);
        next += widths[order[i]] + (dense && !one_in(source, 16) ? 0 : random_gap(source));
    }
}

static MPI_Datatype make_indexed(struct type_source *source, MPI_Datatype old)
{
    MPI_Datatype type;
    struct list lengths = {0}, places = {0};
    int widths[MOST_BLOCKS] = {0}, count = random_length(source),
        length = random_between(source, 0, 4);
    bool in_bytes = one_in(source, 2), block_form = one_in(source, 2);
    bool equal = block_form || one_in(source, 4);
    for (int i = 0; i < count; i++) {
        set(&lengths, i, equal ? length : random_between(source, 0, 4));
        widths[i] = lengths.ints[i] * (in_bytes ? extent_of(old) : 1);
    }
    place_blocks(source, count, widths, &places);
    if (block_form && in_bytes)
        CONSTRUCT(source, create_hindexed_block, (count, length, places.aints, old, &type),
                  (count, length, places.larges, old, &type));
    else if (block_form)
        CONSTRUCT(source, create_indexed_block, (count, length, places.ints, old, &type),
                  (count, length, places.larges, old, &type));
    else if (in_bytes)
        CONSTRUCT(source, create_hindexed, (count, lengths.ints, places.aints, old, &type),
                  (count, lengths.larges, places.larges, old, &type));
    else
        CONSTRUCT(source, indexed, (count, lengths.ints, places.ints, old, &type),
                  (count, lengths.larges, places.larges, old, &type));
    return type;
}

static MPI_Datatype make_struct(struct type_source *source, MPI_Datatype old, int depth)
{
    MPI_Datatype type, members[MOST_MEMBERS];
    struct list lengths = {0}, places = {0};
    int widths[MOST_MEMBERS], count = random_between(source, 1, MOST_MEMBERS);
    bool is_new[MOST_MEMBERS];
    for (int i = 0; i < count; i++) {
        is_new[i] = one_in(source, 2);
        members[i] = is_new[i] ? random_type(source, random_between(source, 1, depth) - 1) : old;
        /* MPICH's MPI_Pack divides by the size of a member. */
        if (is_empty(members[i])) {
            release(members[i], is_new[i]);
            members[i] = basic_type(source);
            is_new[i] = false;
        }
        set(&lengths, i, random_between(source, one_in(source, 4) ? 0 : 1, 3));
        widths[i] = lengths.ints[i] * extent_of(members[i]);
    }
    place_blocks(source, count, widths, &places);
    for (int i = 0; i < count; i++) {
        MPI_Aint low, extent;
        CHECK_OK(MPI_Type_get_true_extent(members[i], &low, &extent));
        set(&places, i, places.ints[i] - (int)low);
    }
    CONSTRUCT(source, create_struct, (count, lengths.ints, places.aints, members, &type),
              (count, lengths.larges, places.larges, members, &type));
    for (int i = 0; i < count; i++)
        release(members[i], is_new[i]);
    return type;
}

static int random_order(struct type_source *source)
{
    return one_in(source, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
}

static MPI_Datatype make_subarray(struct type_source *source, MPI_Datatype old)
{
    MPI_Datatype type;
    struct list sizes, subsizes, starts;
    int dimensions = random_between(source, 1, MOST_DIMENSIONS), order = random_order(source);
    for (int d = 0; d < dimensions; d++) {
        int size = random_between(source, 1, dimensions > 3 ? 3 : 12);
        set(&sizes, d, size);
        set(&subsizes, d, one_in(source, 3) ? size : random_between(source, 1, size));
        set(&starts, d, random_between(source, 0, size - subsizes.ints[d]));
    }
    CONSTRUCT(source, create_subarray,
              (dimensions, sizes.ints, subsizes.ints, starts.ints, order, old, &type),
              (dimensions, sizes.larges, subsizes.larges, starts.larges, order, old, &type));
    return type;
}

static MPI_Datatype make_darray(struct type_source *source, MPI_Datatype old)
{
    const int choices[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
    MPI_Datatype type;
    struct list sizes;
    int kinds[MOST_DIMENSIONS], blocks[MOST_DIMENSIONS], grid[MOST_DIMENSIONS];
    int dimensions = random_between(source, 1, 3), order = random_order(source), ranks = 1;
    for (int d = 0; d < dimensions; d++) {
        set(&sizes, d, random_between(source, 1, 24 / dimensions));
        kinds[d] = choices[random_between(source, 0, 2)];
        grid[d] = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : random_between(source, 1, 3);
        int least = kinds[d] == MPI_DISTRIBUTE_BLOCK ? (sizes.ints[d] - 1) / grid[d] + 1 : 1;
        blocks[d] =
            one_in(source, 2) ? MPI_DISTRIBUTE_DFLT_DARG : random_between(source, least, least + 3);
        ranks *= grid[d];
    }
    int rank = random_between(source, 0, ranks - 1);
    CONSTRUCT(source, create_darray,
              (ranks, rank, dimensions, sizes.ints, kinds, blocks, grid, order, old, &type),
              (ranks, rank, dimensions, sizes.larges, kinds, blocks, grid, order, old, &type));
    return type;
}

/* Gives the type bounds that hold all its data, with perhaps a gap. */
static MPI_Datatype make_resized(struct type_source *source, MPI_Datatype old)
{
    MPI_Datatype type;
    MPI_Aint low = 0, extent = 0;
    if (!is_empty(old))
        CHECK_OK(MPI_Type_get_true_extent(old, &low, &extent));
    extent = labs(extent + 4L * random_gap(source));
    CONSTRUCT(source, create_resized, (old, low, extent, &type), (old, low, extent, &type));
    return type;
}

static MPI_Datatype make_dup(MPI_Datatype old)
{
    MPI_Datatype type;
    CHECK_OK(MPI_Type_dup(old, &type));
    return type;
}

static MPI_Datatype make_any(struct type_source *source, MPI_Datatype old, int depth)
{
    switch (random_between(source, 0, 11)) {
    case 0:
        return make_contiguous(source, old);
    case 1:
    case 2:
        return make_vector(source, old);
    case 3:
    case 4:
    case 5:
        return make_indexed(source, old);
    case 6:
    case 7:
        return make_struct(source, old, depth);
    case 8:
        return make_subarray(source, old);
    case 9:
        /* Open MPI refuses to distribute an empty type. */
        return is_empty(old) ? make_subarray(source, old) : make_darray(source, old);
    case 10:
        return make_resized(source, old);
    default:
        return make_dup(old);
    }
}

static MPI_Datatype replace(MPI_Datatype old, MPI_Datatype type)
{
    CHECK_OK(MPI_Type_free(&old));
    return type;
}

MPI_Datatype random_type(struct type_source *source, int depth)
{
    MPI_Datatype old = depth > 1 ? random_type(source, depth - 1) : basic_type(source);
    MPI_Datatype type = depth ? make_any(source, old, depth) : make_dup(old);

    MPI_Count size, low, true_extent;
    CHECK_OK(MPI_Type_size_x(type, &size));
    CHECK_OK(MPI_Type_get_true_extent_x(type, &low, &true_extent));
    MPI_Count widest = (MPI_Count)LARGEST_SPREAD * source->largest;
    if (size > source->largest || true_extent > widest || extent_of(type) > widest)
        type = replace(type, make_dup(old));
    else if (!size || extent_of(type) < (source->may_overlap ? 0 : true_extent))
        type = replace(type, make_resized(source, type));
    release(old, depth > 1);
    CHECK_OK(MPI_Type_commit(&type));
    return type;
}

void for_each_seed(int count, void (*check)(uint64_t seed))
{
    const char *chosen = getenv("TEST_SEED");
    uint64_t first = chosen ? strtoull(chosen, NULL, 0) : 1;
    for (uint64_t seed = first; seed < first + (chosen ? 1 : (uint64_t)count); seed++) {
        test_context("TEST_SEED=%" PRIu64, seed);
        check(seed);
    }
}
