/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/heap.h"

#include "base/util.h"

#include <search.h>
#include <stdlib.h>

#define SMALL_SLAB (256 * KIB)
#define LARGEST_BLOCK ((uint64_t)1 << 56)

/* A slab that is cut into blocks of one size. */
struct bin {
    struct slab slab;
    LIST_ENTRY(bin) entry;
    uint64_t block;
    unsigned size_class, blocks, free_count;
    uint16_t free_blocks[];
};

/* Returns the size class, and sets `*block` to its block size. Sizes are powers of two for blocks
 * that share a slab, and four per doubling for those that fill one. */
static unsigned classify(uint64_t size, uint64_t *block)
{
    unsigned exponent = log2_up(max_u64(size, CACHE_LINE));
    uint64_t power = (uint64_t)1 << exponent;
    *block = power <= SMALL_SLAB ? power : round_up(size, power / 8);
    return 4 * exponent - (unsigned)((power - *block) / (power / 8));
}

static int compare_extents(const void *left, const void *right)
{
    const struct slab *a = left, *b = right;
    if ((uintptr_t)a->base + a->size <= (uintptr_t)b->base)
        return -1;
    return (uintptr_t)b->base + b->size <= (uintptr_t)a->base;
}

static struct bin *bin_at(struct heap *heap, const void *address)
{
    struct slab key = {.base = (char *)address, .size = 1};
    struct bin **found = tfind(&key, &heap->by_address, compare_extents);
    return found ? *found : NULL;
}

/* Adds a slab. The caller holds the mutex, which is dropped around `map` and `unmap`. */
static struct bin *grow(struct heap *heap, unsigned size_class, uint64_t block)
{
    uint64_t size = max_u64(block, SMALL_SLAB);
    unsigned blocks = (unsigned)(size / block);
    struct bin *bin = malloc(sizeof *bin + blocks * sizeof(uint16_t));
    if (!bin)
        return NULL;
    *bin =
        (struct bin){.slab.size = size, .block = block, .size_class = size_class, .blocks = blocks};
    while (bin->free_count < blocks) {
        bin->free_blocks[bin->free_count] = (uint16_t)(blocks - 1 - bin->free_count);
        bin->free_count++;
    }

    pthread_mutex_unlock(&heap->mutex);
    bool mapped = heap->map(heap, &bin->slab);
    pthread_mutex_lock(&heap->mutex);
    if (mapped && tsearch(bin, &heap->by_address, compare_extents)) {
        LIST_INSERT_HEAD(&heap->open[size_class], bin, entry);
        heap->idle_bytes += size;
        return bin;
    }
    if (mapped) {
        pthread_mutex_unlock(&heap->mutex);
        heap->unmap(heap, &bin->slab);
        pthread_mutex_lock(&heap->mutex);
    }
    free(bin);
    return NULL;
}

void *heap_alloc(struct heap *heap, uint64_t size)
{
    if (size > LARGEST_BLOCK)
        return NULL;
    uint64_t block;
    unsigned size_class = classify(size, &block);
    char *address = NULL;
    pthread_mutex_lock(&heap->mutex);
    struct bin *bin = LIST_FIRST(&heap->open[size_class]);
    if (!bin)
        bin = grow(heap, size_class, block);
    if (bin) {
        if (bin->free_count == bin->blocks)
            heap->idle_bytes -= bin->slab.size;
        address = bin->slab.base + bin->free_blocks[--bin->free_count] * block;
        if (bin->free_count == 0)
            LIST_REMOVE(bin, entry);
    }
    pthread_mutex_unlock(&heap->mutex);
    return address;
}

bool heap_free(struct heap *heap, void *block)
{
    pthread_mutex_lock(&heap->mutex);
    struct bin *bin = bin_at(heap, block);
    if (bin && bin->free_count < bin->blocks) {
        if (bin->free_count == 0)
            LIST_INSERT_HEAD(&heap->open[bin->size_class], bin, entry);
        uint64_t offset = (uint64_t)((char *)block - bin->slab.base);
        bin->free_blocks[bin->free_count++] = (uint16_t)(offset / bin->block);
        if (bin->free_count == bin->blocks)
            heap->idle_bytes += bin->slab.size;
    }
    pthread_mutex_unlock(&heap->mutex);
    return bin != NULL;
}

bool heap_find(struct heap *heap, const void *address, struct slab *slab)
{
    pthread_mutex_lock(&heap->mutex);
    const struct bin *bin = bin_at(heap, address);
    if (bin)
        *slab = bin->slab;
    pthread_mutex_unlock(&heap->mutex);
    return bin != NULL;
}

static struct bin *remove_idle_bin(struct heap *heap, uint64_t keep)
{
    for (int size_class = HEAP_CLASSES - 1; heap->idle_bytes > keep && size_class >= 0;
         size_class--) {
        struct bin *bin;
        LIST_FOREACH (bin, &heap->open[size_class], entry) {
            if (bin->free_count == bin->blocks) {
                LIST_REMOVE(bin, entry);
                tdelete(bin, &heap->by_address, compare_extents);
                heap->idle_bytes -= bin->slab.size;
                return bin;
            }
        }
    }
    return NULL;
}

void heap_trim(struct heap *heap, uint64_t keep)
{
    for (;;) {
        pthread_mutex_lock(&heap->mutex);
        struct bin *bin = remove_idle_bin(heap, keep);
        pthread_mutex_unlock(&heap->mutex);
        if (!bin)
            return;
        heap->unmap(heap, &bin->slab);
        free(bin);
    }
}
