/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A region is a segment that is divided into extents, each a block in use or free space. Free
 * extents are listed by size class, so that allocating and freeing take constant time.
 *
 * Freed memory keeps its pages, because faulting them in again would cost a hundred times more than
 * the allocation. Past a limit, the extents that have been free the longest lose theirs.
 */
#include "base/arena.h"

#include "base/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_BLOCK ((uint64_t)1 << 56)
#define ALIGNED_LEAST (64 * KIB) /* from this size, rounding up to 4 KiB wastes under 7% */

/* A new region adds an eighth to the arena, within these bounds, unless one block needs more. */
#define REGION_LEAST (256 * KIB)
#define REGION_MOST (64 * MIB)

/* Free memory keeps its pages up to this many bytes, as in glibc, or up to an eighth of the bytes
 * in use if that is more. */
#define CACHED_LEAST (64 * MIB)

enum { CLASSES = 8 * 64, MOST_PROBES = 8 };

struct span {
    char *begin, *end;
};

struct extent {
    struct span span;
    struct region *region;
    struct extent *before, *after; /* its neighbours in the region */
    bool is_free;

    /* Only for a free extent. Any pages that still back it lie within `cached`. */
    struct span cached;
    LIST_ENTRY(extent) in_class;
    TAILQ_ENTRY(extent) in_cache;
};

/* The free extents for blocks of one alignment. */
struct pool {
    LIST_HEAD(, extent) classes[CLASSES];
    uint64_t occupied[CLASSES / 64]; /* a bit for each class that has an extent */
};

struct region {
    struct segment *segment;
    struct pool *pool;
    struct extent *blocks[]; /* for each ARENA_LEAST bytes, the block in use that begins there */
};

static struct pool aligned_pool, packed_pool;
static TAILQ_HEAD(, extent) cache = TAILQ_HEAD_INITIALIZER(cache); /* oldest first */
static uint64_t mapped_bytes, used_bytes, cached_bytes;

static uint64_t length(struct span span)
{
    return (uint64_t)(span.end - span.begin);
}

/* Eight classes for each doubling. A size is at least a cache line. */
static unsigned class_of(uint64_t size)
{
    unsigned exponent = 63 - (unsigned)__builtin_clzll(size);
    return 8 * exponent + (unsigned)(size >> (exponent - 3)) % 8;
}

static void list_free(struct extent *extent)
{
    struct pool *pool = extent->region->pool;
    unsigned size_class = class_of(length(extent->span));
    extent->is_free = true;
    LIST_INSERT_HEAD(&pool->classes[size_class], extent, in_class);
    pool->occupied[size_class / 64] |= (uint64_t)1 << size_class % 64;
    if (length(extent->cached))
        TAILQ_INSERT_TAIL(&cache, extent, in_cache);
    cached_bytes += length(extent->cached);
}

static void unlist_free(struct extent *extent)
{
    struct pool *pool = extent->region->pool;
    unsigned size_class = class_of(length(extent->span));
    extent->is_free = false;
    LIST_REMOVE(extent, in_class);
    if (LIST_EMPTY(&pool->classes[size_class]))
        pool->occupied[size_class / 64] &= ~((uint64_t)1 << size_class % 64);
    if (length(extent->cached))
        TAILQ_REMOVE(&cache, extent, in_cache);
    cached_bytes -= length(extent->cached);
}

/* Extents in the size's own class may be too small; all in later classes fit. */
static struct extent *find_free(struct pool *pool, uint64_t size)
{
    unsigned size_class = class_of(size);
    struct extent *extent = LIST_FIRST(&pool->classes[size_class]);
    for (int probes = 0; extent && probes < MOST_PROBES; probes++) {
        if (length(extent->span) >= size)
            return extent;
        extent = LIST_NEXT(extent, in_class);
    }
    for (unsigned next = size_class + 1; next < CLASSES; next = (next / 64 + 1) * 64) {
        uint64_t bits = pool->occupied[next / 64] >> next % 64;
        if (bits)
            return LIST_FIRST(&pool->classes[next + (unsigned)__builtin_ctzll(bits)]);
    }
    return NULL;
}

/* Returns the new region's one extent, which is listed as free. */
static struct extent *add_region(struct pool *pool, uint64_t size)
{
    size = round_up(size, (uint64_t)getpagesize());
    struct region *region = calloc(1, sizeof *region + size / ARENA_LEAST * sizeof(void *));
    struct extent *extent = malloc(sizeof *extent);
    struct segment *segment = region && extent ? segment_create(size, region) : NULL;
    if (!segment) {
        free(region);
        free(extent);
        return NULL;
    }
    region->segment = segment;
    region->pool = pool;
    mapped_bytes += size;
    *extent = (struct extent){.span = {segment->base, segment->base + size}, .region = region};
    list_free(extent);
    return extent;
}

/* Adds a region for a whole number of blocks of `size`, so that equal blocks waste no address
 * space. If that fails, as under a resource limit, drops the free regions and tries one block. */
static struct extent *grow(struct pool *pool, uint64_t size)
{
    uint64_t wanted = min_u64(max_u64(mapped_bytes / 8, REGION_LEAST), REGION_MOST);
    struct extent *extent = add_region(pool, max_u64(wanted / size, 1) * size);
    if (extent)
        return extent;
    arena_trim();
    return add_region(pool, size);
}

static struct extent **slot_of(struct region *region, const char *block)
{
    return &region->blocks[(block - region->segment->base) / ARENA_LEAST];
}

/* Frees all but the first `size` bytes. Without memory for a record, the block keeps them. */
static void split(struct extent *extent, uint64_t size)
{
    struct extent *rest = length(extent->span) > size ? malloc(sizeof *rest) : NULL;
    if (!rest)
        return;
    *rest = *extent;
    rest->span.begin = extent->span.end = extent->span.begin + size;
    rest->before = extent;
    extent->after = rest;
    if (rest->after)
        rest->after->before = rest;
    if (!length(rest->cached) || rest->cached.end <= rest->span.begin)
        rest->cached = (struct span){0};
    else if (rest->cached.begin < rest->span.begin)
        rest->cached.begin = rest->span.begin;
    list_free(rest);
}

void *arena_alloc(uint64_t size)
{
    if (size < ARENA_LEAST || size > LARGEST_BLOCK)
        return NULL;
    bool aligned = size >= ALIGNED_LEAST || size % ARENA_LEAST == 0;
    struct pool *pool = aligned ? &aligned_pool : &packed_pool;
    size = aligned ? round_up(size, ARENA_LEAST) : round_up(size, CACHE_LINE);
    struct extent *extent = find_free(pool, size);
    if (!extent)
        extent = grow(pool, size);
    if (!extent)
        return NULL;
    unlist_free(extent);
    split(extent, size);
    used_bytes += length(extent->span);
    *slot_of(extent->region, extent->span.begin) = extent;
    return extent->span.begin;
}

static bool is_whole_region(const struct extent *extent)
{
    return !extent->before && !extent->after;
}

/* Returns a free extent's pages to the system. MPI libraries and UCX hook madvise and munmap, and
 * so drop their registrations of these pages. They would not notice fallocate punching a hole. */
static void give_back(struct extent *extent)
{
    unlist_free(extent);
    if (is_whole_region(extent)) {
        mapped_bytes -= length(extent->span);
        segment_destroy(extent->region->segment);
        free(extent->region);
        free(extent);
        return;
    }
    uint64_t page = (uint64_t)getpagesize();
    uint64_t begin = round_up((uintptr_t)extent->span.begin, page);
    uint64_t end = (uintptr_t)extent->span.end / page * page;
    if (begin < end)
        madvise((void *)(uintptr_t)begin, end - begin, MADV_REMOVE);
    extent->cached = (struct span){0};
    list_free(extent);
}

static void trim_to(uint64_t limit)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): give_back takes the extent off the list. */
    while (cached_bytes > limit)
        give_back(TAILQ_FIRST(&cache));
}

void arena_trim(void)
{
    trim_to(0);
}

/* Joins two neighbours that are not listed, of which at least one has pages. */
static struct extent *join(struct extent *low, struct extent *high)
{
    if (!length(low->cached))
        low->cached = high->cached;
    else if (length(high->cached))
        low->cached.end = high->cached.end;
    low->span.end = high->span.end;
    low->after = high->after;
    if (low->after)
        low->after->before = low;
    free(high);
    return low;
}

bool arena_free(struct region *region, void *block)
{
    struct extent **slot = slot_of(region, block), *extent = *slot;
    if (!extent || extent->span.begin != block)
        return false;
    *slot = NULL;
    used_bytes -= length(extent->span);
    extent->cached = extent->span;
    if (extent->after && extent->after->is_free) {
        unlist_free(extent->after);
        extent = join(extent, extent->after);
    }
    if (extent->before && extent->before->is_free) {
        unlist_free(extent->before);
        extent = join(extent->before, extent);
    }
    /* An empty region counts as cached in full, so the limit also bounds the address space kept. */
    if (is_whole_region(extent))
        extent->cached = extent->span;
    list_free(extent);

    uint64_t limit = max_u64(CACHED_LEAST, used_bytes / 8);
    if (length(extent->cached) > limit)
        give_back(extent);
    trim_to(limit);
    return true;
}
