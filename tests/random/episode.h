/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_EPISODE_H
#define PARTIX_TEST_EPISODE_H

#include <stdbool.h>
#include <stdint.h>

/* Collective. Makes a few pairs, runs their rounds and frees them, all as the seed decides. */
/* Returns the rounds of all its pairs, on every rank. A hang raises SIGALRM. */
uint64_t episode_run(uint64_t seed, bool long_lived);

#endif
