/* SPDX-License-Identifier: BSD-3-Clause */
/* Random numbers that are the same on every machine (SplitMix64). */
#ifndef PARTIX_TEST_RNG_H
#define PARTIX_TEST_RNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t value = rng->state += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* From 0 to limit - 1. */
static inline int rng_below(struct rng *rng, int limit)
{
    return (int)((rng_next(rng) >> 32) * (uint64_t)limit >> 32);
}

static inline bool rng_one_in(struct rng *rng, int chances)
{
    return rng_below(rng, chances) == 0;
}

/* From 1 to 2^bits, with every magnitude about as likely. */
static inline int rng_magnitude(struct rng *rng, int bits)
{
    return 1 + rng_below(rng, 1 << rng_below(rng, bits + 1));
}

static inline int rng_divisor(struct rng *rng, int number)
{
    int divisor = rng_magnitude(rng, 10);
    while (number % divisor != 0)
        divisor--;
    return rng_one_in(rng, 2) ? divisor : number / divisor;
}

/* Fills the array with 0 to count - 1 in a random order. */
static inline void rng_permutation(struct rng *rng, int order[], int count)
{
    for (int i = 0; i < count; i++) {
        int other = rng_below(rng, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

#endif
