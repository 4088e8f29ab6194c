/* SPDX-License-Identifier: BSD-3-Clause */
/* A spin lock for short sections. Waiters yield, since the holder may need their core. */
#ifndef PARTIX_BASE_LOCK_H
#define PARTIX_BASE_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    atomic_bool held;
    atomic_uint waiters;
};

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Acquires [lock]. */
static inline bool lock_grab(struct lock *lock)
{
    return !atomic_load_explicit(&lock->held, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

/* Fails if any thread is waiting, so that a polling loop cannot starve the waiters. */
static inline bool lock_try(struct lock *lock)
{
    return !atomic_load_explicit(&lock->waiters, memory_order_relaxed) && lock_grab(lock);
}

/* Acquires [lock]. */
static inline void lock_take(struct lock *lock)
{
    if (lock_try(lock))
        return;
    atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
    for (unsigned spins = 1; atomic_load_explicit(&lock->held, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
         spins++) {
        if (spins % 128 == 0)
            sched_yield();
        cpu_relax();
    }
    atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
}

/* Releases [lock]. */
static inline void lock_drop(struct lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
