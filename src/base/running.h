/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether partix has started and not yet stopped. api/runtime.c sets the flag. */
#ifndef PARTIX_BASE_RUNNING_H
#define PARTIX_BASE_RUNNING_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool runtime_is_running;

static inline bool runtime_running(void)
{
    return runtime_is_running;
}

#endif
