/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel knows about a process. */
#ifndef PARTIX_TEST_PROCESS_H
#define PARTIX_TEST_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_MAPPINGS = 256 };

struct mapping {
    size_t size;
    unsigned long inode;
    char path[256];
};

struct mappings {
    int count;
    struct mapping items[MAX_MAPPINGS];
};

/* Lists the writable shared mappings, less those of objects in `known`, which may be NULL. */
void process_shared_mappings(struct mappings *mappings, const struct mappings *known);

/* A figure from /proc/self/smaps_rollup, such as "Pss_Anon", in bytes. */
long process_memory(const char *field);

/* Collective. Whether the kernel lets ranks 0 and 1 read each other's memory. */
bool process_can_read_peer(void);

#endif
