/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults/scarcity.h"

#include "faults/caller.h"
#include "properties/process.h"
#include "support/interpose.h"
#include "support/test.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

enum { MOST_BLOCKS = 4096 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct block {
    void *address, *caller;
    long trial;
} blocks[MOST_BLOCKS];
static int block_count;
static long trial, countdown;
static bool lasts, struck;

/* Set while a function of the C library allocates on partix's behalf. */
static _Thread_local void *client;

#define CALLER() (CALLED_BY_PARTIX() ? __builtin_return_address(0) : client)

void scarcity_begin(long nth, bool lasting)
{
    pthread_mutex_lock(&mutex);
    trial = countdown = nth;
    lasts = lasting;
    struck = false;
    pthread_mutex_unlock(&mutex);
}

bool scarcity_end(void)
{
    pthread_mutex_lock(&mutex);
    bool any = struck;
    countdown = 0;
    lasts = false;
    pthread_mutex_unlock(&mutex);
    return any;
}

void scarcity_check_all_freed(void)
{
    for (int i = 0; i < block_count; i++) {
        fprintf(stderr, "left since allocation %ld was to fail: ", blocks[i].trial);
        backtrace_symbols_fd(&blocks[i].caller, 1, STDERR_FILENO);
    }
    CHECK_EQ(block_count, 0);

    static struct mappings mappings;
    process_shared_mappings(&mappings, NULL);
    for (int i = 0; i < mappings.count; i++)
        CHECK_MSG(!strstr(mappings.items[i].path, "memfd:partix"), "%zu bytes are still mapped",
                  mappings.items[i].size);
}

static bool refuses(const void *caller)
{
    if (!caller)
        return false;
    pthread_mutex_lock(&mutex);
    bool refused = (countdown > 0 && --countdown == 0) || (struck && lasts);
    struck = struck || refused;
    pthread_mutex_unlock(&mutex);
    if (refused)
        errno = ENOMEM;
    return refused;
}

static void *record(void *address, void *caller)
{
    if (!address || !caller)
        return address;
    pthread_mutex_lock(&mutex);
    bool fits = block_count < MOST_BLOCKS;
    if (fits)
        blocks[block_count++] = (struct block){address, caller, trial};
    pthread_mutex_unlock(&mutex);
    CHECK_MSG(fits, "partix holds ever more memory");
    return address;
}

static void forget(const void *address)
{
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < block_count; i++)
        if (blocks[i].address == address)
            blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&mutex);
}

void *malloc(size_t size)
{
    void *caller = CALLER();
    return refuses(caller) ? NULL : record(__libc_malloc(size), caller);
}

void *calloc(size_t nmemb, size_t size)
{
    void *caller = CALLER();
    return refuses(caller) ? NULL : record(__libc_calloc(nmemb, size), caller);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    void *caller = CALLER();
    return refuses(caller) ? NULL : record(__libc_memalign(alignment, size), caller);
}

void *realloc(void *ptr, size_t size)
{
    void *caller = CALLER();
    if (refuses(caller))
        return NULL;
    forget(ptr);
    return record(__libc_realloc(ptr, size), caller);
}

void free(void *ptr)
{
    forget(ptr);
    __libc_free(ptr);
}

void *tsearch(const void *key, void **rootp, __compar_fn_t compar)
{
    __typeof__(&tsearch) next = NEXT(tsearch);
    client = CALLER();
    void *node = next(key, rootp, compar);
    client = NULL;
    return node;
}

FILE *open_memstream(char **bufloc, size_t *sizeloc)
{
    return refuses(CALLER()) ? NULL : NEXT(open_memstream)(bufloc, sizeloc);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    return refuses(CALLER()) ? EAGAIN : NEXT(pthread_create)(newthread, attr, start_routine, arg);
}

/* MPI libraries patch munmap, so what stays mapped is asked of the kernel. */
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return refuses(CALLER()) ? MAP_FAILED : NEXT(mmap)(addr, len, prot, flags, fd, offset);
}
