/* SPDX-License-Identifier: BSD-3-Clause */
/* Issues the devices' chores outside the engine's lock: on the caller that found them, or on a
 * thread of their own, because the progress thread must never wait for the CUDA driver. */
#ifndef PARTIX_GPU_COPIER_H
#define PARTIX_GPU_COPIER_H

#include "gpu/device.h"

/* `lock` is the engine's. The thread starts with copier_start, which returns an errno value. */
void copier_open(struct lock *lock, const cpu_set_t *cpus);
int copier_start(void);
void copier_close(void);

/* These need the lock. */
void copier_submit(struct device *device);

/* If it returns true, the caller drops the lock and calls copier_work. */
bool copier_claim(void);

/* Hands what is waiting to the thread. */
void copier_notify(void);

/* Has the thread call a function soon, without the lock. One call can be pending at a time. */
void copier_call(void (*function)(void));

void copier_work(void);

#endif
