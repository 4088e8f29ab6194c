/* SPDX-License-Identifier: BSD-3-Clause */
/* Issues the devices' chores outside the engine's lock: on the caller that found them, or on a
 * thread of their own, because the progress thread must never wait for the CUDA driver. */
#ifndef PARTIX_GPU_WORKER_H
#define PARTIX_GPU_WORKER_H

#include "gpu/device.h"

/* `lock` is the engine's. The thread starts with gpu_worker_start, which returns an errno value. */
void gpu_worker_open(struct lock *lock, const cpu_set_t *cpus);
int gpu_worker_start(void);
void gpu_worker_close(void);

/* These need the lock. */
void gpu_worker_submit(struct device *device);

/* If it returns true, the caller drops the lock and calls gpu_worker_run. */
bool gpu_worker_claim(void);

/* Hands what is waiting to the thread. */
void gpu_worker_notify(void);

/* Has the thread call a function soon, without the lock. One call can be pending at a time. */
void gpu_worker_call(void (*function)(void));

void gpu_worker_run(void);

#endif
