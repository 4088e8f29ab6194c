/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_EPISODE_H
#define PARTIX_TEST_EPISODE_H

#include <stdint.h>

/* Collective. Makes a few pairs, runs their rounds and frees them, all as the seed decides. */
void episode_run(uint64_t seed);

#endif
