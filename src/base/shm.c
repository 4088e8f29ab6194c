/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/shm.h"

#include "base/heap.h"
#include "base/util.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Free slabs that are kept, so that init/free cycles make no system calls. */
#define IDLE_LIMIT (16 * MIB)
#define KEPT_MOST MIB /* of a peer's slab whose mapping is kept likewise */

static struct {
    pthread_mutex_t mutex;
    int fd;
    uint64_t size; /* Offsets are never reused, so a peer's mapping never shows another slab. */
    bool forked;   /* this is a child, which has no file */
} file = {PTHREAD_MUTEX_INITIALIZER, -1, 0, false};

/* The kernel would grant a sparse file of any size, and signals a file past its limit. */
static bool affordable(uint64_t size)
{
    struct sysinfo host;
    struct rlimit limit;
    return sysinfo(&host) == 0 && size / host.mem_unit <= host.totalram + host.totalswap &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.size + size <= limit.rlim_cur;
}

static void watch_forks(void);

static bool map_slab(struct heap *heap, struct slab *slab)
{
    (void)heap;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&file.mutex);
    if (file.fd < 0 && !file.forked)
        file.fd = memfd_create("partix", MFD_CLOEXEC);
    slab->tag = file.size;
    bool grown = file.fd >= 0 && affordable(slab->size) && fchmod(file.fd, 0600) == 0 &&
                 ftruncate(file.fd, (off_t)(file.size + slab->size)) == 0;
    if (grown)
        file.size += slab->size;
    pthread_mutex_unlock(&file.mutex);
    if (!grown)
        return false;
    slab->base =
        mmap(NULL, slab->size, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd, (off_t)slab->tag);
    return slab->base != MAP_FAILED;
}

static void unmap_slab(struct heap *heap, const struct slab *slab)
{
    (void)heap;
    munmap(slab->base, slab->size);
    fallocate(file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)slab->tag,
              (off_t)slab->size);
}

static struct heap shared = {
    .map = map_slab, .unmap = unmap_slab, .mutex = PTHREAD_MUTEX_INITIALIZER};

static void before_fork(void)
{
    pthread_mutex_lock(&file.mutex);
    pthread_mutex_lock(&shared.mutex);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&shared.mutex);
    pthread_mutex_unlock(&file.mutex);
}

/* Not through libc: UCX hooks mmap, and takes locks there that may have been held at the fork. */
static void make_private(const struct slab *slab)
{
    if (syscall(SYS_mmap, slab->base, slab->size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file.fd, slab->tag) == -1)
        syscall(SYS_munmap, slab->base, slab->size);
}

/* What a child writes or frees must not reach the parent. */
static void after_fork_in_child(void)
{
    if (!file.forked) {
        heap_each_slab(&shared, make_private);
        close(file.fd);
        file.fd = -1;
        file.forked = true;
    }
    after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void *shm_alloc(uint64_t size)
{
    return heap_alloc(&shared, size);
}

bool shm_free(void *block)
{
    if (!heap_free(&shared, block))
        return false;
    heap_trim(&shared, IDLE_LIMIT);
    return true;
}

struct shm_place shm_locate(const void *address, uint64_t size)
{
    struct slab slab;
    if (!heap_find(&shared, address, &slab))
        return (struct shm_place){0};
    uint64_t offset = (uint64_t)((const char *)address - slab.base);
    if (size > slab.size - offset)
        return (struct shm_place){0};
    return (struct shm_place){getpid(), file.fd, slab.tag, slab.size, offset};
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

/* The last small ones that fell out of use, each as one user. Mapping anew would be most of the
 * cost of setting up a pair. */
static struct attachment *kept[8];
static unsigned next_kept;

static int compare_slabs(const void *left, const void *right)
{
    const struct shm_place *a = left, *b = right;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->slab_offset > b->slab_offset) - (a->slab_offset < b->slab_offset);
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
        struct attachment **seat = &kept[next_kept++ % LENGTH(kept)];
        drop_user(*seat);
        *seat = attachment;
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
