/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Atomic operations on 64-bit words, for the host and the device. Not a public API.
 *
 * A kernel only loads and stores host memory, because read-modify-write is not atomic over PCIe.
 * The device forms are PTX, so that users need neither libcu++ nor a particular C++ standard.
 * Each release and acquire elsewhere cites an edge, in brackets, from docs/protocol.md.
 */
#ifndef PARTIX_DETAIL_ATOMICS_H
#define PARTIX_DETAIL_ATOMICS_H

#include <partix/detail/compiler.h>

/* Who shares a word: one GPU's threads, or also the host and other GPUs. Host code ignores it. */
enum partix_scope { PARTIX_GPU, PARTIX_SYSTEM };

#ifdef PARTIX_HAS_PTX
#define PARTIX_PTX(scope, before, after, ...)                                                      \
    do {                                                                                           \
        if ((scope) == PARTIX_SYSTEM)                                                              \
            asm volatile(before ".sys" after __VA_ARGS__ : "memory");                              \
        else                                                                                       \
            asm volatile(before ".gpu" after __VA_ARGS__ : "memory");                              \
    } while (0)

/* An operand in global memory. With a generic address, each atomic update would carry a second
 * version of itself for shared memory. */
#define PARTIX_GLOBAL(word) "l"(__cvta_generic_to_global(word))
#endif

/* Acquire-only and release-only fences are faster than fence.acq_rel, and a release-only fence does
 * not invalidate the L1 cache. */
#if defined(PARTIX_HAS_PTX) && __CUDA_ARCH__ >= 900 &&                                             \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define PARTIX_ONE_SIDED_FENCES
#endif

/* Relaxed on the device; an acquire on the host. */
PARTIX_INLINE uint64_t partix_load(const uint64_t *word)
{
#ifdef PARTIX_HAS_PTX
    uint64_t value;
    asm volatile("ld.relaxed.sys.global.u64 %0, [%1];"
                 : "=l"(value)
                 : PARTIX_GLOBAL(word)
                 : "memory");
    return value;
#else
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

PARTIX_INLINE uint64_t partix_acquire(const uint64_t *word)
{
#ifdef PARTIX_HAS_PTX
    uint64_t value;
    asm volatile("ld.acquire.sys.global.u64 %0, [%1];"
                 : "=l"(value)
                 : PARTIX_GLOBAL(word)
                 : "memory");
    return value;
#else
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

/* Turns the load that has just read `word` into an acquire. An acquire invalidates the
 * multiprocessor's L1 cache, so loops poll with plain loads and do this once. */
PARTIX_INLINE void partix_acquired(const uint64_t *word)
{
#ifdef PARTIX_ONE_SIDED_FENCES
    (void)word;
    asm volatile("fence.acquire.sys;" : : : "memory");
#else
    partix_acquire(word);
#endif
}

/* Whether the word is at least `least`. If so, the load is an acquire. */
PARTIX_INLINE bool partix_reached(const uint64_t *word, uint64_t least)
{
    bool reached = partix_load(word) >= least;
    if (reached)
        partix_acquired(word);
    return reached;
}

/* A release fence: it turns later stores and updates into releases. Host code needs none, because
 * its stores and updates are releases already. */
PARTIX_INLINE void partix_fence(enum partix_scope scope)
{
#if defined(PARTIX_ONE_SIDED_FENCES)
    PARTIX_PTX(scope, "fence.release", ";", : :);
#elif defined(PARTIX_HAS_PTX)
    PARTIX_PTX(scope, "fence.acq_rel", ";", : :);
#else
    (void)scope;
#endif
}

/* NOLINTBEGIN(readability-non-const-parameter): the builtins write through `word`. */
PARTIX_INLINE void partix_store(uint64_t *word, uint64_t value)
{
#ifdef PARTIX_HAS_PTX
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;"
                 :
                 : PARTIX_GLOBAL(word), "l"(value)
                 : "memory");
#else
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
#endif
}

PARTIX_INLINE void partix_release(uint64_t *word, uint64_t value)
{
    partix_fence(PARTIX_SYSTEM);
    partix_store(word, value);
}

/* Fetch-and-add, as an acquire. Returns the old value. */
PARTIX_INLINE uint64_t partix_add(uint64_t *word, uint64_t amount, enum partix_scope scope)
{
#ifdef PARTIX_HAS_PTX
    uint64_t old;
    PARTIX_PTX(scope, "atom.acquire", ".global.add.u64 %0, [%1], %2;",
               : "=l"(old)
               : PARTIX_GLOBAL(word), "l"(amount));
    return old;
#else
    (void)scope;
    return __atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL);
#endif
}

/* Atomic maximum, relaxed on the device. Returns the old value. */
PARTIX_INLINE uint64_t partix_raise(uint64_t *word, uint64_t value, enum partix_scope scope)
{
#ifdef PARTIX_HAS_PTX
    uint64_t old;
    PARTIX_PTX(scope, "atom.relaxed", ".global.max.u64 %0, [%1], %2;",
               : "=l"(old)
               : PARTIX_GLOBAL(word), "l"(value));
    return old;
#else
    (void)scope;
    uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_ACQ_REL,
                                                       __ATOMIC_RELAXED))
        continue;
    return old;
#endif
}
/* NOLINTEND(readability-non-const-parameter) */

/* Limits how often a loop that polls device memory also reads across PCIe. On the device it is true
 * for about 1 us in every 500; on the host, always. */
PARTIX_INLINE bool partix_host_poll_due(void)
{
    return PARTIX_HOST_OR_DEVICE(true, ((uint32_t)clock64() & 0xff800) == 0);
}

#endif
