/* SPDX-License-Identifier: BSD-3-Clause */
/* Device memory is a memory file with two mappings: one that programs get, which faults unless a
 * kernel is running, and one for the copy engine. A freed address faults for good. A process that
 * has another's memory open holds a shared lock on the file. */
#include "emulator.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_REGIONS = 256, GARBAGE = 0xa7 };

struct table {
    uint64_t version;
    int count;
    struct region regions[MAX_REGIONS];
};

struct handle {
    int pid, fd;
    size_t size;
    uint64_t inode;
    char owner; /* the device's identity */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct table table;
static _Atomic uint64_t version;
static int kernels;
static atomic_int imports, frees_while_open;

#define UNCOUNTED __attribute__((no_instrument_function)) /* see count.c; kernels call it often */

UNCOUNTED static struct region *find(struct table *in, const void *address)
{
    for (int i = 0; i < in->count; i++)
        if ((uintptr_t)address - (uintptr_t)in->regions[i].base < in->regions[i].size)
            return &in->regions[i];
    return NULL;
}

/* Kernels ask at every atomic access, so each thread reads a copy of the table. */
UNCOUNTED struct region region_at(const void *address)
{
    static _Thread_local struct table copy;
    if (copy.version != version) {
        pthread_mutex_lock(&mutex);
        copy = table;
        pthread_mutex_unlock(&mutex);
    }
    const struct region *region = find(&copy, address);
    return region ? *region : (struct region){REGION_PAGEABLE};
}

char *region_reach(const void *address, size_t size)
{
    struct region region = region_at(address);
    if (region.kind == REGION_PAGEABLE)
        return (char *)address;
    size_t offset = (size_t)((const char *)address - region.base);
    REQUIRE(size <= region.size - offset, "%zu bytes at %p overrun their allocation", size,
            address);
    return region.alias + offset;
}

static void protect(const struct region *region)
{
    if (region->kind >= REGION_DEVICE)
        mprotect(region->base, region->size, kernels ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void regions_count_kernel(int change)
{
    pthread_mutex_lock(&mutex);
    bool was_open = kernels > 0;
    kernels += change;
    for (int i = 0; i < table.count && was_open != (kernels > 0); i++)
        protect(&table.regions[i]);
    pthread_mutex_unlock(&mutex);
}

static void add(struct region region)
{
    pthread_mutex_lock(&mutex);
    REQUIRE(table.count < MAX_REGIONS, "too many allocations; is there a leak?");
    region.context = context_current();
    protect(&region);
    table.regions[table.count++] = region;
    version = ++table.version;
    pthread_mutex_unlock(&mutex);
}

static struct region take(const void *base)
{
    pthread_mutex_lock(&mutex);
    struct region *found = find(&table, base);
    REQUIRE(found && found->base == base, "%p is not the start of an allocation", base);
    struct region region = *found;
    *found = table.regions[--table.count];
    version = ++table.version;
    pthread_mutex_unlock(&mutex);
    return region;
}

static uint64_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

static struct region map(enum region_kind kind, int fd, size_t size, bool lossy)
{
    char *base = mmap(NULL, size, PROT_READ | PROT_WRITE, lossy ? MAP_PRIVATE : MAP_SHARED, fd, 0);
    char *alias = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(base != MAP_FAILED && alias != MAP_FAILED, "cannot map %zu bytes", size);
    return (struct region){kind, base, alias, size, fd, 1, inode_of(fd), NULL, false};
}

static void unmap(struct region region)
{
    REQUIRE(region.fd >= 0, "%p is registered, not allocated", (void *)region.base);
    if (region.kind == REGION_IMPORTED)
        imports--;
    else if (flock(region.fd, LOCK_EX | LOCK_NB) != 0)
        frees_while_open++;
    void *hole =
        mmap(region.base, region.size, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(hole != MAP_FAILED, "cannot unmap %zu bytes", region.size);
    munmap(region.alias, region.size);
    close(region.fd);
}

int emulator_imports(void)
{
    return imports;
}

int emulator_frees_while_open(void)
{
    return frees_while_open;
}

void *region_allocate(enum region_kind kind, size_t size)
{
    int fd = memfd_create("emulator", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && ftruncate(fd, (off_t)size) == 0, "cannot allocate %zu bytes", size);
    struct region region = map(kind, fd, size, false);
    memset(region.alias, GARBAGE, size);
    add(region);
    return region.base;
}

void region_free(void *base)
{
    call_begin("a call that frees memory", CALL_STALLING);
    if (base)
        unmap(take(base));
    call_end();
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    call_begin(__func__, CALL_ALLOCATING);
    *dptr = (CUdeviceptr)region_allocate(REGION_DEVICE, bytesize);
    call_end();
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    region_free((void *)dptr);
    return CUDA_SUCCESS;
}

/* The table changes only under the driver's lock, which the calls below hold. */

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    REQUIRE(Flags & CU_MEMHOSTREGISTER_DEVICEMAP, "only mapped registration is modelled");
    call_begin(__func__, CALL_ALLOCATING);
    for (int i = 0; i < table.count; i++)
        REQUIRE((uintptr_t)p + bytesize <= (uintptr_t)table.regions[i].base ||
                    (uintptr_t)table.regions[i].base + table.regions[i].size <= (uintptr_t)p,
                "%p is registered already", p);
    add((struct region){REGION_PINNED, p, p, bytesize, .fd = -1});
    call_end();
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p)
{
    call_begin(__func__, CALL_STALLING);
    REQUIRE(take(p).fd < 0, "%p is allocated, not registered", p);
    call_end();
    return CUDA_SUCCESS;
}

/* Memory from a pool refuses, as that from cuMemCreate does. */
CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    REQUIRE(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && *(const unsigned *)value == 1,
            "this pointer attribute is not modelled");
    call_begin(__func__, CALL_PLAIN);
    pthread_mutex_lock(&mutex);
    struct region *region = find(&table, (void *)ptr);
    bool accepted = region && region->kind != REGION_POOL;
    if (accepted) {
        region->finishes_copies = true;
        version = ++table.version;
    }
    pthread_mutex_unlock(&mutex);
    call_end();
    if (accepted)
        copies_finish_early_ones();
    return accepted ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    call_begin(__func__, CALL_PLAIN);
    struct region region = region_at((void *)dptr);
    struct handle handle = {getpid(), region.fd, region.size, region.inode,
                            region.context ? context_identity(region.context) : '\0'};
    memcpy(pHandle->reserved, &handle, sizeof handle);
    call_end();
    return region.kind == REGION_DEVICE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Null if the owner has freed the memory. */
static char *import(const struct handle *handle)
{
    for (int i = 0; i < table.count; i++) {
        struct region *region = &table.regions[i];
        if (region->kind == REGION_IMPORTED && region->inode == handle->inode) {
            pthread_mutex_lock(&mutex);
            region->opens++;
            pthread_mutex_unlock(&mutex);
            return region->base;
        }
    }
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", handle->pid, handle->fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (inode_of(fd) != handle->inode) {
        close(fd);
        return NULL;
    }
    flock(fd, LOCK_SH | LOCK_NB);
    imports++;
    struct region region =
        map(REGION_IMPORTED, fd, handle->size, context_peering(handle->owner) == PEERS_LOSSY);
    add(region);
    return region.base;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    struct handle theirs;
    memcpy(&theirs, handle.reserved, sizeof theirs);
    REQUIRE(theirs.pid != getpid(), "a process opens its own memory");
    REQUIRE(Flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, "bad flags for %s", __func__);
    call_begin(__func__, CALL_STALLING);
    bool reaches = context_peering(theirs.owner) != PEERS_NONE;
    *pdptr = reaches ? (CUdeviceptr)import(&theirs) : 0;
    call_end();
    return *pdptr    ? CUDA_SUCCESS
           : reaches ? CUDA_ERROR_INVALID_HANDLE
                     : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr dptr)
{
    call_begin(__func__, CALL_STALLING);
    struct region region = take((void *)dptr);
    REQUIRE(region.kind == REGION_IMPORTED, "%p was not opened", (void *)dptr);
    if (--region.opens)
        add(region);
    else
        unmap(region);
    call_end();
    return CUDA_SUCCESS;
}
