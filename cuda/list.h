/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of a host's `count` GPUs the rank gets whose turn it is, from 0. */
#ifndef PARTIX_CUDA_LIST_H
#define PARTIX_CUDA_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* False if none is usable. */
bool gpu_pick_usable(int count, int turn, int *ordinal);

/* From the text of PARTIX_DEVICES. If any entry is bad, returns false and says why. A blank list
 * leaves `ordinal` as it is. */
bool gpu_pick_listed(const char *list, int count, int turn, int *ordinal, char *cause, size_t size);

#endif
