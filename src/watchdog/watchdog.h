/* SPDX-License-Identifier: BSD-3-Clause */
/* The watchdog thread, which reports stalled requests. It runs only if PARTIX_WATCHDOG is set. */
#ifndef PARTIX_WATCHDOG_WATCHDOG_H
#define PARTIX_WATCHDOG_WATCHDOG_H

#include <sched.h>

/* Returns an errno value. */
int watchdog_start(const cpu_set_t *cpus);
void watchdog_stop(void);

#endif
