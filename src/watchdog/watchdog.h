/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread behind PARTIX_WATCHDOG. Without that setting there is none. */
#ifndef PARTIX_WATCHDOG_WATCHDOG_H
#define PARTIX_WATCHDOG_WATCHDOG_H

#include <sched.h>

/* Returns an errno value. */
int watchdog_start(const cpu_set_t *cpus);
void watchdog_stop(void);

#endif
