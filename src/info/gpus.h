/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of partix-info that reports on CUDA and the GPUs. */
#ifndef PARTIX_INFO_GPUS_H
#define PARTIX_INFO_GPUS_H

#include <stdbool.h>
#include <stddef.h>

void gpus_show(void);

/* Whether partix_bind_device would accept `list` as PARTIX_DEVICES on this host. If not, writes the
 * reason to `cause`. */
bool gpus_check_list(const char *list, char *cause, size_t size);

#endif
