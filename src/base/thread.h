/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts partix's own threads. */
#ifndef PARTIX_BASE_THREAD_H
#define PARTIX_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>

/* Starts a thread on `cpus`, with all signals blocked. Returns 0 or an errno value. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), const cpu_set_t *cpus);

#endif
