/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies that are tuned for memory which another core reads or wrote. */
#ifndef PARTIX_BASE_BYTES_H
#define PARTIX_BASE_BYTES_H

#include <stddef.h>
#include <string.h>

/* Prefetches a cache line for writing. */
static inline void prefetch_for_write(const char *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Copies to or from memory that another core uses. `rep movsb` writes whole lines without first
 * fetching them from that core, whereas memcpy keeps to vector stores up to many KiB. */
static inline void copy_across(char *to, const char *from, size_t bytes)
{
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    if (bytes > 1024) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
        return;
    }
#endif
    memcpy(to, from, bytes);
}

/* Copies from `width` to twice `width` bytes, in two moves that may overlap. */
__attribute__((always_inline)) static inline void copy_both_ends(char *to, const char *from,
                                                                 size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

/* Copies at least one byte without a call. */
static inline void copy_short(char *to, const char *from, size_t bytes)
{
    if (bytes >= 8 && bytes <= 16) {
        copy_both_ends(to, from, bytes, 8);
    } else if (bytes > 32) {
        size_t at = 0;
        for (; at + 64 < bytes; at += 32)
            memcpy(to + at, from + at, 32);
        copy_both_ends(to + at, from + at, bytes - at, 32);
    } else if (bytes > 16) {
        copy_both_ends(to, from, bytes, 16);
    } else if (bytes >= 4) {
        copy_both_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        copy_both_ends(to, from, bytes, 2);
    } else {
        *to = *from;
    }
}

#endif
