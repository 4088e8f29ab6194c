/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether partix is between its start and its stop. api/runtime.c sets it. */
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
