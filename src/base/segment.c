/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/segment.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static int file = -1;
static uint64_t file_size;
static bool forked; /* this is a child, which has no file */

static TAILQ_HEAD(, segment) by_offset = TAILQ_HEAD_INITIALIZER(by_offset);
static void *by_address;

/* The pipe on which a parent waits for its child's copy. It is open while any segment holds the
 * program's data, because a fork cannot be refused for lack of a descriptor. */
static int copied[2] = {-1, -1};
static uint64_t program_segments;

static int compare_addresses(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    if ((uintptr_t)a->base + a->size <= (uintptr_t)b->base)
        return -1;
    return (uintptr_t)b->base + b->size <= (uintptr_t)a->base;
}

static bool open_pipe(void)
{
    return copied[0] >= 0 || pipe2(copied, O_CLOEXEC) == 0;
}

static void close_pipe(void)
{
    for (int end = 0; end < 2; end++) {
        if (copied[end] >= 0)
            close(copied[end]);
        copied[end] = -1;
    }
}

/* The kernel would grant a sparse file of any size, so check against memory and swap. */
static bool fits_in_memory(uint64_t size)
{
    struct sysinfo host;
    return sysinfo(&host) == 0 && size / host.mem_unit <= host.totalram + host.totalswap;
}

/* The kernel sends SIGXFSZ for a file that grows past its limit, so the limit is checked first. */
static bool extend_file(uint64_t size)
{
    if (file < 0)
        file = memfd_create("partix", MFD_CLOEXEC);
    if (size <= file_size)
        return true;
    struct rlimit limit;
    if (file < 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur ||
        fchmod(file, 0600) != 0 || ftruncate(file, (off_t)size) != 0)
        return false;
    file_size = size;
    return true;
}

/* Places `fresh` in the first gap of the file that fits, and returns the segment after it, if any.
 * An unused page follows each segment, so that SEEK_HOLE stops there. */
static struct segment *choose_offset(struct segment *fresh)
{
    uint64_t page = (uint64_t)getpagesize();
    struct segment *next;
    TAILQ_FOREACH (next, &by_offset, entry) {
        if (fresh->offset + fresh->size + page <= next->offset)
            break;
        fresh->offset = next->offset + next->size + page;
    }
    return next;
}

struct segment *segment_create(uint64_t size, struct region *region)
{
    struct segment *segment = forked || !fits_in_memory(size) ? NULL : malloc(sizeof *segment);
    if (!segment)
        return NULL;
    size = round_up(size, (uint64_t)getpagesize());
    *segment = (struct segment){.base = MAP_FAILED, .size = size, .region = region};
    struct segment *next = choose_offset(segment);
    if (extend_file(segment->offset + size) && (!region || open_pipe()))
        segment->base =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)segment->offset);
    if (segment->base == MAP_FAILED || !tsearch(segment, &by_address, compare_addresses)) {
        if (segment->base != MAP_FAILED)
            munmap(segment->base, size);
        if (!program_segments)
            close_pipe();
        free(segment);
        return NULL;
    }
    if (next)
        TAILQ_INSERT_BEFORE(next, segment, entry);
    else
        TAILQ_INSERT_TAIL(&by_offset, segment, entry);
    program_segments += region != NULL;
    return segment;
}

void segment_destroy(struct segment *segment)
{
    tdelete(segment, &by_address, compare_addresses);
    TAILQ_REMOVE(&by_offset, segment, entry);
    munmap(segment->base, segment->size);
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)segment->offset,
              (off_t)segment->size);
    if (segment->region && --program_segments == 0)
        close_pipe();
    free(segment);
}

struct segment *segment_at(const void *address)
{
    struct segment key = {.base = (char *)address, .size = 1};
    struct segment **found = tfind(&key, &by_address, compare_addresses);
    return found ? *found : NULL;
}

int segment_file(void)
{
    return file;
}

/* ---- fork ---- */

/* The read also returns, with end of file, if the fork failed or the child died. */
void segment_after_fork_in_parent(void)
{
    if (copied[0] < 0)
        return;
    int error = errno, cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    close(copied[1]);
    copied[1] = -1;
    char done;
    while (read(copied[0], &done, 1) < 0 && errno == EINTR)
        continue;
    close_pipe();
    open_pipe();
    pthread_setcancelstate(cancellation, NULL);
    errno = error;
}

/* This bypasses libc: UCX hooks mmap, and takes locks there that may have been held at the fork. */
static bool map_privately(const struct segment *segment, int flags, int from, uint64_t offset)
{
    return syscall(SYS_mmap, segment->base, segment->size, (long)(PROT_READ | PROT_WRITE),
                   (long)(flags | MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE), (long)from,
                   offset) != -1;
}

/* Copies only the pages that have been touched, and takes no further address space. */
static bool replace_by_copy(const struct segment *segment)
{
    if (!map_privately(segment, MAP_ANONYMOUS, -1, 0))
        return false;
    off_t begin = (off_t)segment->offset, end = begin + (off_t)segment->size, at = begin;
    while ((at = lseek(file, at, SEEK_DATA)) >= 0 && at < end) {
        off_t hole = lseek(file, at, SEEK_HOLE);
        do {
            ssize_t got = pread(file, segment->base + (at - begin),
                                (size_t)((hole < end ? hole : end) - at), at);
            if (got <= 0)
                return false;
            at += got;
        } while (at < hole && at < end);
    }
    return at >= 0 || errno == ENXIO;
}

void segment_after_fork_in_child(void)
{
    if (file < 0)
        return;
    int error = errno;
    const struct segment *segment;
    TAILQ_FOREACH (segment, &by_offset, entry) {
        /* If the segment cannot be made private, a fault in the child is better than wrong data. */
        if (segment->region ? copied[1] < 0 || !replace_by_copy(segment)
                            : !map_privately(segment, 0, file, segment->offset))
            syscall(SYS_mprotect, segment->base, segment->size, (long)PROT_NONE);
    }
    /* A process that another thread has cloned may hold the pipe open, so closing is not enough. */
    while (copied[1] >= 0 && write(copied[1], "", 1) < 0 && errno == EINTR)
        continue;
    close_pipe();
    close(file);
    file = -1;
    forked = true;
    errno = error;
}
