/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/test.h"

#include <partix.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 240, GUARD_BYTE = 0x3c };

/* MPIX_Alloc_mem leaves small blocks to the MPI library, and those cannot be mapped. */
enum { SHAREABLE_SIZE = 128 << 10 };

struct header {
    size_t size;
    size_t kind;
    unsigned char guard[GUARD];
};

unsigned char *test_alloc_kind(size_t size, enum test_memory kind)
{
    size_t total = sizeof(struct header) + size + GUARD;
    struct header *header = NULL;
    if (kind == TEST_ALLOC_MEM)
        CHECK_OK(MPIX_Alloc_mem((MPI_Aint)(total < SHAREABLE_SIZE ? SHAREABLE_SIZE : total),
                                MPI_INFO_NULL, &header));
    else
        header = malloc(total);
    CHECK_MSG(header, "no memory for %zu bytes", size);

    header->size = size;
    header->kind = kind;
    unsigned char *buffer = (unsigned char *)(header + 1);
    memset(header->guard, GUARD_BYTE, GUARD);
    memset(buffer, TEST_BLANK, size);
    memset(buffer + size, GUARD_BYTE, GUARD);
    return buffer;
}

unsigned char *test_alloc(size_t size)
{
    return test_alloc_kind(size, test_route_is("mapped") ? TEST_ALLOC_MEM : TEST_MALLOC);
}

void test_free_at(const char *file, int line, void *buffer)
{
    struct header *header = (struct header *)buffer - 1;
    for (int i = 0; i < GUARD; i++)
        if (header->guard[i] != GUARD_BYTE)
            test_fail(file, line, "byte %d before the buffer was written", GUARD - i);
    const unsigned char *end = (const unsigned char *)buffer + header->size;
    for (int i = 0; i < GUARD; i++)
        if (end[i] != GUARD_BYTE)
            test_fail(file, line, "byte %d after the buffer was written", i);

    if (header->kind == TEST_ALLOC_MEM)
        CHECK_OK(API(Free_mem)(header));
    else
        free(header);
}
