/* SPDX-License-Identifier: BSD-3-Clause */
/* A segment is a mapping of part of this process's one memfd, which peers open through /proc. The
 * file has no name that could leak, and goes away with its last user. The caller serialises all
 * calls. */
#ifndef PARTIX_BASE_SEGMENT_H
#define PARTIX_BASE_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct segment {
    char *base;
    uint64_t size, offset; /* `offset` is in the file */

    /* The allocator's record if the segment holds the program's data, or NULL for partix's own. */
    struct region *region;

    TAILQ_ENTRY(segment) entry;
};

/* The size is rounded up to whole pages. NULL on failure, and always in a forked child. */
struct segment *segment_create(uint64_t size, struct region *region);
void segment_destroy(struct segment *segment);

/* The segment that holds an address, or NULL. */
struct segment *segment_at(const void *address);

/* The memfd's descriptor, or -1 if there is none. */
int segment_file(void);

/* Call one of these on each side of a fork. The child's segments become private, and those with the
 * program's data become copies. The parent waits until the child has made the copies. */
void segment_after_fork_in_parent(void);
void segment_after_fork_in_child(void);

#endif
