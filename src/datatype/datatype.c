/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/datatype.h"

#include "datatype/contents.h"
#include "datatype/shape.h"

/* A flattened type, and the distance between neighbours in an array of it. */
struct element {
    struct shape shape;
    int64_t extent;
};

static struct element flatten(struct shape_store *store, MPI_Datatype type);

static struct shape array_of(struct shape_store *store, struct element element, int64_t count)
{
    return shape_repeat(store, element.shape, count, element.extent);
}

/* `count` consecutive elements, the first of them at `offset`. */
static struct shape block_at(struct shape_store *store, struct element element, int64_t count,
                             int64_t offset)
{
    return shape_shift(store, array_of(store, element, count), offset);
}

static int64_t size_of(MPI_Datatype type)
{
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    return size;
}

/* A C struct of a value and an index, which may have a hole between them. */
static struct shape flatten_pair(struct shape_store *store, MPI_Datatype type, MPI_Datatype index)
{
    MPI_Count low = 0, true_extent = 0;
    PMPI_Type_get_true_extent_x(type, &low, &true_extent);
    int64_t index_size = size_of(index);
    struct shape_list list = {0};
    shape_append(store, &list, shape_run(size_of(type) - index_size));
    shape_append(store, &list, shape_shift(store, shape_run(index_size), true_extent - index_size));
    return shape_join(store, &list);
}

static struct shape flatten_basic(struct shape_store *store, MPI_Datatype type)
{
    /* Every other named pair has a value at least as wide as its index, so no hole. */
    if (type == MPI_SHORT_INT)
        return flatten_pair(store, type, MPI_INT);
    return shape_run(size_of(type));
}

/* `numbers` holds the count, the block length, and the stride in multiples of `unit` bytes. */
static struct shape flatten_vector(struct shape_store *store, struct element element,
                                   const int64_t *numbers, int64_t unit)
{
    int64_t stride = numbers[0] > 1 ? shape_multiply(store, numbers[2], unit) : 0;
    return shape_repeat(store, array_of(store, element, numbers[1]), numbers[0], stride);
}

static struct shape equal_blocks(struct shape_store *store, struct shape block, int64_t count,
                                 int64_t *places, int64_t unit)
{
    for (int64_t i = 0; i < count; i++)
        places[i] = shape_multiply(store, places[i], unit);
    return shape_scatter(store, block, count, places);
}

/* `numbers` holds the count, the block length, and each displacement in `unit`s. */
static struct shape flatten_indexed_block(struct shape_store *store, struct element element,
                                          int64_t *numbers, int64_t unit)
{
    return equal_blocks(store, array_of(store, element, numbers[1]), numbers[0], numbers + 2, unit);
}

/* `numbers` holds the count, each block's length, and each displacement in `unit`s. */
static struct shape flatten_indexed(struct shape_store *store, struct element element,
                                    int64_t *numbers, int64_t unit)
{
    int64_t count = numbers[0], *lengths = numbers + 1, *places = lengths + count;
    int64_t equal = 0;
    while (equal < count && lengths[equal] == lengths[0])
        equal++;
    if (count && equal == count)
        return equal_blocks(store, array_of(store, element, lengths[0]), count, places, unit);

    struct shape_list list = {0};
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = shape_multiply(store, places[i], unit);
        shape_append(store, &list, block_at(store, element, lengths[i], offset));
    }
    return shape_join(store, &list);
}

/* `contents->numbers` holds the count, each block's length, and each displacement in bytes. */
static struct shape flatten_struct(struct shape_store *store, const struct contents *contents)
{
    const int64_t count = contents->numbers[0];
    const int64_t *lengths = contents->numbers + 1, *offsets = lengths + count;
    struct shape_list list = {0};
    struct element element = {0};
    MPI_Datatype flattened = MPI_DATATYPE_NULL;
    for (int64_t i = 0; i < count; i++) {
        if (!lengths[i])
            continue;
        if (contents->types[i] != flattened) {
            flattened = contents->types[i];
            element = flatten(store, flattened);
        }
        shape_append(store, &list, block_at(store, element, lengths[i], offsets[i]));
    }
    return shape_join(store, &list);
}

/* The index of the dimension that varies `speed_rank`-th fastest, counting from 0. */
static int64_t dimension_at(int64_t speed_rank, int64_t dimensions, int64_t order)
{
    return order == MPI_ORDER_FORTRAN ? speed_rank : dimensions - 1 - speed_rank;
}

/* `numbers` holds the dimension count, then the sizes, subsizes and starts, then the order. */
static struct shape flatten_subarray(struct shape_store *store, struct element element,
                                     const int64_t *numbers)
{
    const int64_t dimensions = numbers[0], *sizes = numbers + 1;
    const int64_t *subsizes = sizes + dimensions, *starts = subsizes + dimensions;
    for (int64_t i = 0; i < dimensions; i++) {
        int64_t d = dimension_at(i, dimensions, starts[dimensions]);
        int64_t offset = shape_multiply(store, starts[d], element.extent);
        element.shape = block_at(store, element, subsizes[d], offset);
        element.extent = shape_multiply(store, element.extent, sizes[d]);
    }
    return element.shape;
}

/* Every darray distribution is a case of block-cyclic. Returns the length of its blocks. */
static int64_t darray_block(int64_t distribution, int64_t argument, int64_t size, int64_t processes)
{
    if (distribution == MPI_DISTRIBUTE_NONE)
        return size;
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument < size ? argument : size;
    return distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size - 1) / processes + 1;
}

/* One process's share of a dimension: whole blocks, and perhaps a short one at the end. */
static struct shape darray_share(struct shape_store *store, struct element element, int64_t size,
                                 int64_t block, int64_t process, int64_t processes)
{
    struct shape_list list = {0};
    int64_t first = shape_multiply(store, process, block);
    int64_t period = shape_multiply(store, processes, block);
    if (first >= size || period <= 0 || store->fault)
        return list.whole;

    int64_t rest = (size - first) % period, whole = (size - first) / period + (rest >= block);
    int64_t stride = whole > 1 ? shape_multiply(store, period, element.extent) : 0;
    struct shape one =
        block_at(store, element, whole ? block : 0, shape_multiply(store, first, element.extent));
    shape_append(store, &list, shape_repeat(store, one, whole, stride));
    if (rest < block) {
        int64_t offset = shape_multiply(store, size - rest, element.extent);
        shape_append(store, &list, block_at(store, element, rest, offset));
    }
    return shape_join(store, &list);
}

/* The process grid is in row-major order, whatever the order of the array. */
static int64_t grid_coordinate(int64_t rank, const int64_t *grid, int64_t dimensions, int64_t d)
{
    for (int64_t later = d + 1; later < dimensions; later++)
        rank /= grid[later];
    return rank % grid[d];
}

/* `numbers` holds the process count, the rank and the dimension count, then the arrays of sizes,
 * distributions, distribution arguments and process grid sizes, then the order. */
static struct shape flatten_darray(struct shape_store *store, struct element element,
                                   const int64_t *numbers)
{
    const int64_t rank = numbers[1], dimensions = numbers[2], *sizes = numbers + 3;
    const int64_t *distributions = sizes + dimensions, *arguments = distributions + dimensions;
    const int64_t *grid = arguments + dimensions;
    for (int64_t i = 0; i < dimensions; i++) {
        int64_t d = dimension_at(i, dimensions, grid[dimensions]);
        int64_t block = darray_block(distributions[d], arguments[d], sizes[d], grid[d]);
        int64_t process = grid_coordinate(rank, grid, dimensions, d);
        element.shape = darray_share(store, element, sizes[d], block, process, grid[d]);
        element.extent = shape_multiply(store, element.extent, sizes[d]);
    }
    return element.shape;
}

/* The constructors that take one older type. */
static struct shape flatten_derived(struct shape_store *store, const struct contents *contents)
{
    struct element old = flatten(store, contents->types[0]);
    int64_t *numbers = contents->numbers;
    switch (contents->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return old.shape;
    case MPI_COMBINER_CONTIGUOUS:
        return array_of(store, old, numbers[0]);
    case MPI_COMBINER_VECTOR:
        return flatten_vector(store, old, numbers, old.extent);
    case MPI_COMBINER_HVECTOR:
        return flatten_vector(store, old, numbers, 1);
    case MPI_COMBINER_INDEXED:
        return flatten_indexed(store, old, numbers, old.extent);
    case MPI_COMBINER_HINDEXED:
        return flatten_indexed(store, old, numbers, 1);
    case MPI_COMBINER_INDEXED_BLOCK:
        return flatten_indexed_block(store, old, numbers, old.extent);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return flatten_indexed_block(store, old, numbers, 1);
    case MPI_COMBINER_SUBARRAY:
        return flatten_subarray(store, old, numbers);
    case MPI_COMBINER_DARRAY:
        return flatten_darray(store, old, numbers);
    default:
        return shape_fail(store, SHAPE_BAD_TYPE);
    }
}

static struct shape flatten_contents(struct shape_store *store, MPI_Datatype type,
                                     const struct contents *contents)
{
    if (contents->combiner == MPI_COMBINER_NAMED)
        return flatten_basic(store, type);
    if (contents->combiner == MPI_COMBINER_STRUCT)
        return flatten_struct(store, contents);
#ifdef CONTENTS_HAVE_VALUE_INDEX
    if (contents->combiner == MPI_COMBINER_VALUE_INDEX)
        return flatten_pair(store, type, contents->types[1]);
#endif
    if (contents->type_count != 1)
        return shape_fail(store, SHAPE_BAD_TYPE);
    return flatten_derived(store, contents);
}

static struct element flatten(struct shape_store *store, MPI_Datatype type)
{
    struct contents contents;
    int code = contents_get(type, &contents);
    if (code != MPI_SUCCESS) {
        enum shape_fault fault = code == MPI_ERR_NO_MEM ? SHAPE_NO_MEMORY : SHAPE_BAD_TYPE;
        return (struct element){.shape = shape_fail(store, fault)};
    }
    /* MPI's rules for bounds and padding are subtle, so the extent is asked for, not derived. */
    MPI_Count low = 0, extent = 0;
    PMPI_Type_get_extent_x(type, &low, &extent);
    struct element element = {flatten_contents(store, type, &contents), extent};
    contents_free(&contents);
    return element;
}

int datatype_flatten(MPI_Datatype type, uint64_t count, struct partix_layout **layout,
                     const char **cause)
{
    if (type == MPI_DATATYPE_NULL) {
        *cause = "the datatype is MPI_DATATYPE_NULL";
        return MPI_ERR_TYPE;
    }
    struct shape_store store = {.fault = count > INT64_MAX ? SHAPE_OVERFLOW : SHAPE_OK};
    struct shape root = array_of(&store, flatten(&store, type), (int64_t)count);
    *layout = shape_finish(&store, root);
    switch (store.fault) {
    case SHAPE_OK:
        return MPI_SUCCESS;
    case SHAPE_OVERFLOW:
        *cause = "the message's size or extent overflows 64 bits";
        return MPI_ERR_COUNT;
    case SHAPE_NO_MEMORY:
        *cause = "out of memory for the datatype's layout";
        return MPI_ERR_NO_MEM;
    default:
        *cause = "the datatype is invalid, or made by an unknown constructor";
        return MPI_ERR_TYPE;
    }
}
