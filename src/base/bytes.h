/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies that are tuned for memory which another core reads or wrote. */
#ifndef PARTIX_BASE_BYTES_H
#define PARTIX_BASE_BYTES_H

#include <stddef.h>
#include <string.h>

/* Starts to take a cache line from whoever has it. */
static inline void own_line(const char *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* A string move writes whole lines without first fetching them from the other core. memcpy cannot
 * know that this matters, and keeps to vector stores up to many KiB. */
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

static inline void copy_in_steps(char *to, const char *from, size_t bytes, size_t step)
{
    for (size_t at = 0; at + step < bytes; at += step)
        memcpy(to + at, from + at, step);
    memcpy(to + bytes - step, from + bytes - step, step);
}

/* Copies at least one byte without a call. */
static inline void copy_short(char *to, const char *from, size_t bytes)
{
    if (bytes >= 32)
        copy_in_steps(to, from, bytes, 32);
    else if (bytes >= 8)
        copy_in_steps(to, from, bytes, 8);
    else if (bytes >= 2)
        copy_in_steps(to, from, bytes, 2);
    else
        *to = *from;
}

#endif
