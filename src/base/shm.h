/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that other processes of the same user on this host can map. */
#ifndef PARTIX_BASE_SHM_H
#define PARTIX_BASE_SHM_H

#include <stdbool.h>
#include <stdint.h>

/* What a peer needs to map an address. A slab_size of 0 means that the address is not shared. */
struct shm_place {
    int32_t pid, fd;
    uint64_t slab_offset, slab_size; /* in the owner's file `fd` */
    uint64_t offset;                 /* from the slab's start */
};

/* For partix's own use. The contents are unspecified, also in a forked child. NULL on failure. */
void *shm_alloc(uint64_t size);
void shm_free(void *block);

/* For the program's data, of which a forked child gets a copy. NULL on failure, and under 4 KiB. */
void *shm_alloc_for_program(uint64_t size);

/* SHM_NO_BLOCK: the address is in shared memory, but no block in use begins there. */
enum shm_freed { SHM_FREED, SHM_NOT_SHARED, SHM_NO_BLOCK };
enum shm_freed shm_free_for_program(void *block);

/* Frees the memory and mappings that were kept for reuse. The caller serialises this with
 * shm_attach and shm_detach. */
void shm_trim(void);

/* The place of `size` bytes at `address`, if all of them are shared. */
struct shm_place shm_locate(const void *address, uint64_t size);

/* shm_attach maps a place, or returns NULL. Places in one slab share a mapping. The caller
 * serialises these two calls. */
void *shm_attach(const struct shm_place *place);
void shm_detach(const struct shm_place *place);

/* Maps just the page that holds a place, apart from any attachment. NULL on failure. */
void *shm_map_page(const struct shm_place *place);
void shm_unmap_page(void *address);

struct fork_handlers {
    void (*before)(void), (*in_parent)(void), (*in_child)(void);
};

/* The handlers that give a forked child its own copy of shared memory. From now on the caller runs
 * them, from handlers that it registered before this library was loaded. */
const struct fork_handlers *shm_delegate_fork(void);

#endif
