/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/shm.h"

#include "base/arena.h"
#include "base/heap.h"
#include "base/util.h"

#include <fcntl.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Bytes of free slabs that are kept, so that init/free cycles make no system calls. */
#define IDLE_LIMIT (16 * MIB)
#define KEPT_MOST MIB /* largest slab of a peer whose mapping is kept for reuse */

/* Protects the segments and the arena. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Lets shm_free_for_program skip the mutex in a program that never asks for shared memory. */
static atomic_bool arena_used;

static bool map_slab(struct heap *heap, struct slab *slab)
{
    (void)heap;
    pthread_mutex_lock(&mutex);
    const struct segment *segment = segment_create(slab->size, NULL);
    pthread_mutex_unlock(&mutex);
    slab->base = segment ? segment->base : NULL;
    return segment != NULL;
}

static void unmap_slab(struct heap *heap, const struct slab *slab)
{
    (void)heap;
    pthread_mutex_lock(&mutex);
    segment_destroy(segment_at(slab->base));
    pthread_mutex_unlock(&mutex);
}

static struct heap shared = {
    .map = map_slab, .unmap = unmap_slab, .mutex = PTHREAD_MUTEX_INITIALIZER};

static FAST_THREAD_LOCAL bool forking;
static atomic_bool fork_is_delegated;

static void before_fork(void)
{
    if (forking)
        return;
    forking = true;
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&shared.mutex);
}

static void after_fork(void (*update_segments)(void))
{
    if (!forking)
        return;
    forking = false;
    pthread_mutex_unlock(&shared.mutex);
    update_segments();
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_parent(void)
{
    after_fork(segment_after_fork_in_parent);
}

static void after_fork_in_child(void)
{
    after_fork(segment_after_fork_in_child);
}

static void before_fork_unless_delegated(void)
{
    if (!fork_is_delegated)
        before_fork();
}

/* Fork handlers run in the order of registration, so register at load time. The child's copy must
 * be made before the program's own handlers write memory or let other threads continue. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(before_fork_unless_delegated, after_fork_in_parent, after_fork_in_child);
}

const struct fork_handlers *shm_delegate_fork(void)
{
    static const struct fork_handlers handlers = {before_fork, after_fork_in_parent,
                                                  after_fork_in_child};
    fork_is_delegated = true;
    return &handlers;
}

void *shm_alloc(uint64_t size)
{
    return heap_alloc(&shared, size);
}

void shm_free(void *block)
{
    heap_free(&shared, block);
    heap_trim(&shared, IDLE_LIMIT);
}

void *shm_alloc_for_program(uint64_t size)
{
    atomic_store_explicit(&arena_used, true, memory_order_relaxed);
    pthread_mutex_lock(&mutex);
    void *block = arena_alloc(size);
    pthread_mutex_unlock(&mutex);
    return block;
}

enum shm_freed shm_free_for_program(void *block)
{
    if (!atomic_load_explicit(&arena_used, memory_order_relaxed))
        return SHM_NOT_SHARED;
    pthread_mutex_lock(&mutex);
    const struct segment *segment = segment_at(block);
    enum shm_freed result = !segment                                                ? SHM_NOT_SHARED
                            : segment->region && arena_free(segment->region, block) ? SHM_FREED
                                                                                    : SHM_NO_BLOCK;
    pthread_mutex_unlock(&mutex);
    return result;
}

struct shm_place shm_locate(const void *address, uint64_t size)
{
    struct shm_place place = {0};
    pthread_mutex_lock(&mutex);
    const struct segment *segment = segment_at(address);
    uint64_t offset = segment ? (uint64_t)((const char *)address - segment->base) : 0;
    if (segment && size <= segment->size - offset)
        place =
            (struct shm_place){getpid(), segment_file(), segment->offset, segment->size, offset};
    pthread_mutex_unlock(&mutex);
    return place;
}

static char *map_peer(const struct shm_place *place, uint64_t offset, uint64_t size)
{
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", place->pid, place->fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                      (off_t)(place->slab_offset + offset));
    close(fd);
    if (base == MAP_FAILED)
        return NULL;
    madvise(base, size, MADV_DONTFORK);
    return base;
}

struct attachment {
    struct shm_place place;
    char *base;
    uint64_t users;
};

static void *attachments;

/* The last few small attachments that fell out of use. Each entry counts as one user. Mapping them
 * again would be most of the cost of setting up a pair. */
static struct attachment *kept[8];
static unsigned next_kept;

/* A peer reuses its file's offsets, so the size is part of a slab's identity. */
static int compare_slabs(const void *left, const void *right)
{
    const struct shm_place *a = left, *b = right;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    if (a->slab_offset != b->slab_offset)
        return a->slab_offset < b->slab_offset ? -1 : 1;
    return (a->slab_size > b->slab_size) - (a->slab_size < b->slab_size);
}

void *shm_attach(const struct shm_place *place)
{
    if (!place->slab_size)
        return NULL;
    struct attachment **found = tfind(place, &attachments, compare_slabs);
    if (!found) {
        struct attachment *fresh = malloc(sizeof *fresh);
        if (!fresh)
            return NULL;
        *fresh = (struct attachment){*place, map_peer(place, 0, place->slab_size), 0};
        found = fresh->base ? tsearch(fresh, &attachments, compare_slabs) : NULL;
        if (!found) {
            if (fresh->base)
                munmap(fresh->base, place->slab_size);
            free(fresh);
            return NULL;
        }
    }
    (*found)->users++;
    return (*found)->base + place->offset;
}

static void drop_user(struct attachment *attachment)
{
    if (attachment && --attachment->users == 0) {
        tdelete(attachment, &attachments, compare_slabs);
        munmap(attachment->base, attachment->place.slab_size);
        free(attachment);
    }
}

void shm_detach(const struct shm_place *place)
{
    struct attachment *attachment = *(void **)tfind(place, &attachments, compare_slabs);
    if (attachment->users == 1 && place->slab_size <= KEPT_MOST) {
        struct attachment **slot = &kept[next_kept++ % LENGTH(kept)];
        drop_user(*slot);
        *slot = attachment;
    } else {
        drop_user(attachment);
    }
}

void shm_trim(void)
{
    for (size_t i = 0; i < LENGTH(kept); i++) {
        drop_user(kept[i]);
        kept[i] = NULL;
    }
    heap_trim(&shared, 0);
    pthread_mutex_lock(&mutex);
    arena_trim();
    pthread_mutex_unlock(&mutex);
}

void *shm_map_page(const struct shm_place *place)
{
    uint64_t page = (uint64_t)getpagesize(), within = place->offset % page;
    char *base = map_peer(place, place->offset - within, page);
    return base ? base + within : NULL;
}

void shm_unmap_page(void *address)
{
    uint64_t page = (uint64_t)getpagesize();
    munmap((char *)address - (uintptr_t)address % page, page);
}
