/* SPDX-License-Identifier: BSD-3-Clause */
/* Issues GPU operations outside the engine's lock. The application thread that caused them does so,
 * or else the GPU worker thread, because the progress thread must never wait for the CUDA
 * driver. */
#ifndef PARTIX_GPU_WORKER_H
#define PARTIX_GPU_WORKER_H

#include "gpu/device.h"

/* `lock` is the engine's, and `cpus` is the thread's affinity. gpu_worker_start starts the thread
 * unless it is running, and returns 0 or an errno value. */
void gpu_worker_open(struct lock *lock, const cpu_set_t *cpus);
int gpu_worker_start(void);
void gpu_worker_close(void);

/* The next four need the engine's lock. */

/* Queues the device if it has an operation that is due. */
void gpu_worker_submit(struct device *device);

/* Claims the queue, unless it is empty or claimed already. After a true result, the caller must
 * drop the lock and call gpu_worker_run. */
bool gpu_worker_claim(void);

/* Claims the queue for the worker thread, if possible, and wakes that thread. */
void gpu_worker_notify(void);

/* Has the thread call a function soon, without the lock. One call can be pending at a time. */
void gpu_worker_call(void (*function)(void));

/* Issues operations until the queue is empty, and gives up the claim. Takes the lock itself. */
void gpu_worker_run(void);

#endif
