/* SPDX-License-Identifier: BSD-3-Clause */
#include "buffer.h"

#include <stdlib.h>
#include <string.h>

/* The sender's gaps differ from the receiver's, so that copying a gap shows. */
enum { GUARD = 256, SENDER_GAP = 0x3c, MAX_EXTENT = 2048 };

const char *const memory_names[MEMORY_KINDS] = {"device", "pinned", "malloc", "stack",
                                                "mpi",    "mpix",   "async",  "managed"};
const char *const shape_names[SHAPES] = {"bytes",  "vector",   "rows",  "indexed",
                                         "struct", "subarray", "darray"};

static MPI_Datatype create_type(enum shape shape)
{
    MPI_Datatype inner, type;
    MPI_Aint extent;
    switch (shape) {
    case SHAPE_VECTOR:
        CHECK_OK(MPI_Type_vector(3, 1, 4, MPI_DOUBLE, &inner));
        extent = 12 * sizeof(double);
        break;
    case SHAPE_ROWS:
        CHECK_OK(MPI_Type_contiguous(SHAPE_UNIT / sizeof(double), MPI_DOUBLE, &inner));
        extent = SHAPE_UNIT + 64;
        break;
    case SHAPE_INDEXED:
        CHECK_OK(
            MPI_Type_indexed(4, (int[]){5, 1, 11, 7}, (int[]){30, 2, 9, 41}, MPI_BYTE, &inner));
        extent = 53;
        break;
    case SHAPE_STRUCT:
        CHECK_OK(MPI_Type_create_struct(4, (int[]){1, 3, 2, 2}, (MPI_Aint[]){0, 10, 20, 31},
                                        (MPI_Datatype[]){MPI_DOUBLE, MPI_SHORT, MPI_INT, MPI_CHAR},
                                        &inner));
        extent = 40;
        break;
    case SHAPE_SUBARRAY:
        CHECK_OK(MPI_Type_create_subarray(5, (int[]){4, 3, 3, 3, 2}, (int[]){3, 2, 2, 2, 1},
                                          (int[]){1, 0, 1, 1, 1}, MPI_ORDER_FORTRAN, MPI_FLOAT,
                                          &inner));
        extent = sizeof(float[4][3][3][3][2]);
        break;
    case SHAPE_DARRAY:
        CHECK_OK(MPI_Type_create_darray(
            4, 1, 2, (int[]){6, 8}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC},
            (int[]){1, 2}, (int[]){2, 2}, MPI_ORDER_C, MPI_FLOAT, &inner));
        extent = sizeof(float[6][8]);
        break;
    default:
        return MPI_BYTE;
    }
    CHECK_OK(MPI_Type_create_resized(inner, 0, extent, &type));
    CHECK_OK(MPI_Type_commit(&type));
    CHECK_OK(MPI_Type_free(&inner));
    return type;
}

/* The MPI library says where the bytes lie, by packing an element that holds its own offsets. */
static struct placement place(MPI_Datatype type, uint16_t element[SHAPE_UNIT])
{
    if (type == MPI_BYTE)
        return (struct placement){NULL, 1, 1};
    int size;
    MPI_Aint lower, extent;
    CHECK_OK(MPI_Type_size(type, &size));
    CHECK_OK(MPI_Type_get_extent(type, &lower, &extent));
    CHECK(SHAPE_UNIT % size == 0 && extent <= MAX_EXTENT);

    memset(element, 0, SHAPE_UNIT * sizeof(*element));
    for (int shift = 0; shift < 16; shift += 8) {
        _Alignas(16) unsigned char offsets[MAX_EXTENT], packed[SHAPE_UNIT];
        int position = 0;
        for (int i = 0; i < MAX_EXTENT; i++)
            offsets[i] = (unsigned char)(i >> shift);
        CHECK_OK(MPI_Pack(offsets, 1, type, packed, SHAPE_UNIT, &position, MPI_COMM_SELF));
        CHECK_EQ(position, size);
        for (int i = 0; i < size; i++)
            element[i] |= packed[i] << shift;
    }
    return (struct placement){element, size, extent};
}

static void copy(const struct buffer *buffer, void *to, const void *from, size_t bytes)
{
    CHECK_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.streams[buffer->role]));
    CHECK_CUDA(cudaStreamSynchronize(gpu.streams[buffer->role]));
}

static void *allocate(struct buffer *buffer)
{
    void *image = NULL;
    size_t bytes = buffer->image_bytes;
    switch (buffer->memory) {
    case MEMORY_DEVICE:
        CHECK_CUDA(cudaMalloc(&image, bytes));
        break;
    case MEMORY_PINNED:
        CHECK_CUDA(cudaHostAlloc(&image, bytes, cudaHostAllocMapped));
        break;
    case MEMORY_STACK:
        CHECK(bytes <= STACK_BYTES);
        return buffer->stack;
    case MEMORY_MPI:
        CHECK_OK(MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &image));
        break;
    case MEMORY_MPIX:
        CHECK_OK(MPIX_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &image));
        break;
    case MEMORY_ASYNC:
        CHECK_CUDA(cudaMallocAsync(&image, bytes, gpu.streams[buffer->role]));
        break;
    case MEMORY_MANAGED:
        CHECK_CUDA(cudaMallocManaged(&image, bytes, cudaMemAttachGlobal));
        break;
    default:
        image = malloc(bytes);
    }
    CHECK(image);
    return image;
}

static void write_payload(const struct buffer *buffer, unsigned char *data, unsigned round,
                          uint32_t begin, uint32_t end)
{
    struct placement placement = buffer->host_placement;
    for (uint32_t position = begin; position < end; position++)
        data[placement_offset(&placement, position)] = test_byte(round, position);
}

static unsigned char *expected_image(const struct buffer *buffer, unsigned round)
{
    unsigned char *image = malloc(buffer->image_bytes);
    CHECK(image);
    memset(image, buffer->role == SENDER ? SENDER_GAP : TEST_BLANK, buffer->image_bytes);
    if (round > 0 && buffer->data)
        write_payload(buffer, image + (buffer->data - buffer->image), round, 0, buffer->bytes);
    return image;
}

void buffer_create(struct buffer *buffer, enum role role, enum memory memory, enum shape shape,
                   uint32_t bytes, int misalignment)
{
    buffer->role = role;
    buffer->memory = memory;
    buffer->bytes = bytes;
    buffer->type = create_type(shape);
    struct placement placement = place(buffer->type, buffer->element);
    buffer->host_placement = placement;
    buffer->image_bytes =
        2 * GUARD + misalignment + (size_t)(bytes / placement.size) * placement.extent;
    buffer->image = allocate(buffer);
    buffer->data = bytes ? buffer->image + GUARD + misalignment : NULL;

    unsigned char *blank = expected_image(buffer, 0);
    if (host_reaches(memory))
        memcpy(buffer->image, blank, buffer->image_bytes);
    else
        copy(buffer, buffer->image, blank, buffer->image_bytes);
    free(blank);

    buffer->device_placement = (struct placement){NULL, placement.size, placement.extent};
    if (placement.element && kernels_reach(memory)) {
        void *element;
        CHECK_CUDA(cudaMalloc(&element, sizeof(buffer->element)));
        copy(buffer, element, buffer->element, sizeof(buffer->element));
        buffer->device_placement.element = element;
    }
}

void buffer_destroy(struct buffer *buffer)
{
    if (buffer->type != MPI_BYTE)
        CHECK_OK(MPI_Type_free(&buffer->type));
    if (buffer->device_placement.element)
        CHECK_CUDA(cudaFree((void *)buffer->device_placement.element));
    if (buffer->memory == MEMORY_PINNED)
        CHECK_CUDA(cudaFreeHost(buffer->image));
    else if (kernels_reach(buffer->memory))
        CHECK_CUDA(cudaFree(buffer->image));
    else if (buffer->memory == MEMORY_MPI)
        CHECK_OK(MPI_Free_mem(buffer->image));
    else if (buffer->memory == MEMORY_MPIX)
        CHECK_OK(MPIX_Free_mem(buffer->image));
    else if (buffer->memory == MEMORY_MALLOC)
        free(buffer->image);
}

void buffer_wrong_byte(const char *who, unsigned round, uint32_t position, unsigned char found)
{
    const char *origin = found == TEST_BLANK                       ? "never written"
                         : found == SENDER_GAP                     ? "a blank of the sender's"
                         : found == test_byte(round - 1, position) ? "the round before's"
                         : found == test_byte(round - 2, position) ? "two rounds old"
                         : found == test_byte(round + 1, position) ? "the next round's"
                                                                   : "unknown";
    case_fail("round %u: %s found 0x%02x (%s) at packed byte %u, not 0x%02x", round, who, found,
              origin, position, test_byte(round, position));
}

static void check_payload(const struct buffer *buffer, const unsigned char *data, const char *who,
                          unsigned round, uint32_t begin, uint32_t end)
{
    /* Backwards, so that a copy that is still running gets caught. */
    for (uint32_t position = end; position-- > begin;) {
        unsigned char found = data[placement_offset(&buffer->host_placement, position)];
        if (found != test_byte(round, position)) {
            buffer_wrong_byte(who, round, position, found);
            return;
        }
    }
}

void buffer_visit(const struct buffer *buffer, unsigned round, uint32_t begin, uint32_t end)
{
    if (buffer->role == SENDER)
        write_payload(buffer, buffer->data, round, begin, end);
    else
        check_payload(buffer, buffer->data, "the CPU, on arrival,", round, begin, end);
}

static void describe_image(const struct buffer *buffer, const unsigned char *found,
                           const unsigned char *expected, unsigned round)
{
    ptrdiff_t origin = buffer->data ? buffer->data - buffer->image : GUARD;
    size_t first = 0, last = 0, payload = 0, gaps = 0;
    for (size_t i = 0; i < buffer->image_bytes; i++) {
        if (found[i] == expected[i])
            continue;
        first = payload + gaps == 0 ? i : first;
        last = i;
        if (expected[i] == TEST_BLANK || expected[i] == SENDER_GAP)
            gaps++;
        else
            payload++;
    }
    case_fail("%s's buffer after round %u: %zu of %u payload bytes are wrong and %zu others were "
              "written, at offsets %td (0x%02x, not 0x%02x) to %td",
              role_names[buffer->role], round, payload, buffer->bytes, gaps,
              (ptrdiff_t)first - origin, found[first], expected[first], (ptrdiff_t)last - origin);
    if (payload > 0)
        check_payload(buffer, found + origin, "the CPU", round, 0, buffer->bytes);
}

void buffer_check_image(const struct buffer *buffer, unsigned round)
{
    unsigned char *found = malloc(buffer->image_bytes);
    CHECK(found);
    if (host_reaches(buffer->memory))
        memcpy(found, buffer->image, buffer->image_bytes);
    else
        copy(buffer, found, buffer->image, buffer->image_bytes);
    unsigned char *expected = expected_image(buffer, round);
    if (memcmp(found, expected, buffer->image_bytes) != 0)
        describe_image(buffer, found, expected, round);
    free(expected);
    free(found);
}
