/* SPDX-License-Identifier: BSD-3-Clause */
/* An allocator that cuts blocks from slabs of memory that is costly to get: shared, pinned or on a
 * device. It never reads or writes that memory. All calls are thread-safe. */
#ifndef PARTIX_BASE_HEAP_H
#define PARTIX_BASE_HEAP_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct slab {
    char *base;
    uint64_t size;
};

enum { HEAP_CLASSES = 256 };

struct heap {
    /* Get and return slabs. `map` fills in the base for the given size. Neither runs under the
     * mutex. */
    bool (*map)(struct heap *heap, struct slab *slab);
    void (*unmap)(struct heap *heap, const struct slab *slab);

    pthread_mutex_t mutex;
    void *by_address;                    /* a tsearch tree of all slabs */
    LIST_HEAD(, bin) open[HEAP_CLASSES]; /* per size class, the slabs with a free block */
    uint64_t idle_bytes;                 /* bytes in slabs with no block in use */
};

/* A block is aligned to its size rounded up to a power of two, but to a page at most. */
void *heap_alloc(struct heap *heap, uint64_t size);

/* Returns false for a pointer outside the heap. Never calls `unmap`; see heap_trim. */
bool heap_free(struct heap *heap, void *block);

/* Finds the slab that holds an address. */
bool heap_find(struct heap *heap, const void *address, struct slab *slab);

/* Unmaps free slabs, largest first, until at most `keep` bytes of them are left. */
void heap_trim(struct heap *heap, uint64_t keep);

#endif
