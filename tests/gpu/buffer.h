/* SPDX-License-Identifier: BSD-3-Clause */
/* A message buffer of any memory kind and datatype, between guard zones. */
#ifndef PARTIX_TEST_GPU_BUFFER_H
#define PARTIX_TEST_GPU_BUFFER_H

#include "runner.h"

enum memory {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MALLOC,
    MEMORY_STACK,
    MEMORY_MPI,
    MEMORY_MPIX,
    MEMORY_ASYNC,
    MEMORY_MANAGED,
    MEMORY_KINDS,
};

/* The size of each shape's element divides SHAPE_UNIT. */
enum shape {
    SHAPE_BYTES,
    SHAPE_VECTOR,
    SHAPE_ROWS,
    SHAPE_INDEXED,
    SHAPE_STRUCT,
    SHAPE_SUBARRAY,
    SHAPE_DARRAY,
    SHAPES,
};

enum { SHAPE_UNIT = 1536, STACK_BYTES = 32 << 10 };

extern const char *const memory_names[MEMORY_KINDS];
extern const char *const shape_names[SHAPES];

/* Keep it on the stack, and in one place: it points into itself. */
struct buffer {
    enum role role;
    enum memory memory;
    MPI_Datatype type;
    uint32_t bytes;      /* of the packed message */
    unsigned char *data; /* null if the message is empty */
    unsigned char *image;
    size_t image_bytes; /* data, gaps and guard zones */
    struct placement host_placement;
    struct placement device_placement;
    uint16_t element[SHAPE_UNIT];
    _Alignas(256) unsigned char stack[STACK_BYTES];
};

static inline bool kernels_reach(enum memory memory)
{
    return memory == MEMORY_DEVICE || memory == MEMORY_PINNED || memory == MEMORY_ASYNC ||
           memory == MEMORY_MANAGED;
}

static inline bool host_reaches(enum memory memory)
{
    return memory != MEMORY_DEVICE && memory != MEMORY_ASYNC;
}

/* The data begins `misalignment` bytes into the image's usable part. No kernel may be running. */
void buffer_create(struct buffer *buffer, enum role role, enum memory memory, enum shape shape,
                   uint32_t bytes, int misalignment);
void buffer_destroy(struct buffer *buffer);

/* The CPU writes a sender's, or checks a receiver's, packed bytes [begin, end). */
void buffer_visit(const struct buffer *buffer, unsigned round, uint32_t begin, uint32_t end);

/* Checks the payload, the gaps and the guard zones. In round 0 nothing has been written. */
void buffer_check_image(const struct buffer *buffer, unsigned round);

/* Fails the case, and says where the value that `who` found may have come from. */
void buffer_wrong_byte(const char *who, unsigned round, uint32_t position, unsigned char found);

#endif
