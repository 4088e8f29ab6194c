/* SPDX-License-Identifier: BSD-3-Clause */
/* Assigns a host's `count` GPUs to its ranks, round-robin. `turn` is the rank's index on the host,
 * from 0, and `ordinal` receives the CUDA device number. */
#ifndef PARTIX_CUDA_LIST_H
#define PARTIX_CUDA_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Picks among all usable GPUs. Returns false if there is none. */
bool gpu_pick_usable(int count, int turn, int *ordinal);

/* Picks from `list`, the value of PARTIX_DEVICES. If any entry is bad, returns false and writes the
 * reason to `cause`. A blank list leaves `ordinal` unchanged. */
bool gpu_pick_listed(const char *list, int count, int turn, int *ordinal, char *cause, size_t size);

#endif
