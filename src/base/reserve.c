/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/reserve.h"

#include "base/util.h"

#include <stdlib.h>

static union block {
    union block *next;
    _Alignas(max_align_t) char bytes[RESERVE_BLOCK];
} blocks[1024], *returned;
static size_t used;

void *reserve_alloc(size_t size)
{
    void *block = malloc(size);
    if (block || size > RESERVE_BLOCK)
        return block;
    if (!returned)
        return used < LENGTH(blocks) ? &blocks[used++] : NULL;
    block = returned;
    returned = returned->next;
    return block;
}

void reserve_free(void *block)
{
    if ((uintptr_t)block - (uintptr_t)blocks >= sizeof blocks) {
        free(block);
        return;
    }
    ((union block *)block)->next = returned;
    returned = block;
}
