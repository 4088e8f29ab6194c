/* SPDX-License-Identifier: BSD-3-Clause */
/* What partix-info says of CUDA and the GPUs. */
#ifndef PARTIX_INFO_GPUS_H
#define PARTIX_INFO_GPUS_H

#include <stdbool.h>
#include <stddef.h>

void gpus_show(void);

/* Whether partix_bind_device would take this list on this host. If not, says why. */
bool gpus_check_list(const char *list, char *cause, size_t size);

#endif
