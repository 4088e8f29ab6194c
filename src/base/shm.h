/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory that other processes of the same user on this host can map. It all lies in one unnamed
 * file (memfd), which peers open through /proc: it has no name to leak and dies with its users.
 */
#ifndef PARTIX_BASE_SHM_H
#define PARTIX_BASE_SHM_H

#include <stdbool.h>
#include <stdint.h>

/* Where a peer finds an address. A slab_size of 0 means that it is not shared. */
struct shm_place {
    int32_t pid, fd;
    uint64_t slab_offset, slab_size;
    uint64_t offset; /* from the slab's start */
};

/* The contents are unspecified. NULL on failure. */
void *shm_alloc(uint64_t size);

/* False for a pointer that did not come from shm_alloc. */
bool shm_free(void *block);

/* Gives back what shm_free and shm_detach have kept for reuse. Serialised with the latter. */
void shm_trim(void);

/* The place of `size` bytes at `address`, if all of them are shared. */
struct shm_place shm_locate(const void *address, uint64_t size);

/* Maps a place, or returns NULL. Attachments share a slab's mapping. The caller serialises these.
 */
void *shm_attach(const struct shm_place *place);
void shm_detach(const struct shm_place *place);

/* A mapping of its own for the page that holds a place. */
void *shm_map_page(const struct shm_place *place);
void shm_unmap_page(void *address);

#endif
