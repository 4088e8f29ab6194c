/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_BASE_THREAD_H
#define PARTIX_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>

/* Starts a thread that takes none of the application's signals. Returns an errno value. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), const cpu_set_t *cpus);

#endif
