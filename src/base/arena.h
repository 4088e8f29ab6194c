/* SPDX-License-Identifier: BSD-3-Clause */
/* The allocator for the program's shared memory. It cuts blocks from large segments, joins free
 * neighbours, and keeps its records outside the memory. The caller serialises all calls, with each
 * other and with those of segment.h. */
#ifndef PARTIX_BASE_ARENA_H
#define PARTIX_BASE_ARENA_H

#include "base/segment.h"

enum { ARENA_LEAST = 4096 }; /* bytes of the smallest block */

/* A block is aligned to 4 KiB if its size is a multiple of that or at least 64 KiB, and else to a
 * cache line. NULL on failure. */
void *arena_alloc(uint64_t size);

/* Frees a block. The address must lie in the region's segment. Returns false unless a block in use
 * begins there. */
bool arena_free(struct region *region, void *block);

/* Gives all free memory back to the system. */
void arena_trim(void);

#endif
