/* SPDX-License-Identifier: BSD-3-Clause */
/* The queue of devices with GPU operations to issue, and the GPU worker thread. */
#include "gpu/worker.h"

#include "base/thread.h"

#include <semaphore.h>

static TAILQ_HEAD(, device) queue = TAILQ_HEAD_INITIALIZER(queue);
static bool claimed; /* one thread at a time issues operations, to keep each stream in order */
static struct lock *engine;

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER; /* protects `started` */
static cpu_set_t thread_cpus;
static pthread_t thread;
static bool started;
static atomic_bool stopping;
static sem_t wakeup;
static void (*_Atomic extra_call)(void); /* pending from gpu_worker_call, or NULL */

void gpu_worker_submit(struct device *device)
{
    if (!device->queued && device_has_op(device)) {
        device->queued = true;
        TAILQ_INSERT_TAIL(&queue, device, queue);
    }
}

bool gpu_worker_claim(void)
{
    if (claimed || TAILQ_EMPTY(&queue))
        return false;
    claimed = true;
    return true;
}

void gpu_worker_notify(void)
{
    if (gpu_worker_claim())
        sem_post(&wakeup);
}

void gpu_worker_call(void (*function)(void))
{
    if (!atomic_exchange_explicit(&extra_call, function, memory_order_relaxed))
        sem_post(&wakeup);
}

/* A device stays queued while its operation is issued, which keeps its request from being
 * destroyed. */
void gpu_worker_run(void)
{
    lock_take(engine);
    for (struct device *device; (device = TAILQ_FIRST(&queue));) {
        if (device_has_op(device)) {
            struct gpu_op op = device_take_op(device);
            lock_drop(engine);
            int error = device_issue_op(device, &op);
            lock_take(engine);
            if (error) {
                device->broken = true;
                link_fail(&device->request->link, op.round - 1, true, MPI_ERR_OTHER,
                          "CUDA could not move a partition: %s", gpu_calls.explain(error));
            }
        }
        TAILQ_REMOVE(&queue, device, queue);
        device->queued = false;
        gpu_worker_submit(device);
    }
    claimed = false;
    lock_drop(engine);
}

static void *run(void *unused)
{
    (void)unused;
    for (;;) {
        if (sem_wait(&wakeup) != 0)
            continue;
        if (stopping)
            return NULL;
        /* Each post of the semaphore stands for one pending call or one claim of the queue. */
        void (*function)(void) = atomic_exchange_explicit(&extra_call, NULL, memory_order_relaxed);
        if (function)
            function();
        else
            gpu_worker_run();
    }
}

void gpu_worker_open(struct lock *lock, const cpu_set_t *cpus)
{
    engine = lock;
    thread_cpus = *cpus;
    stopping = false;
    sem_init(&wakeup, 0, 0);
}

int gpu_worker_start(void)
{
    pthread_mutex_lock(&starting);
    int error = started ? 0 : thread_start(&thread, "partix-gpu", run, &thread_cpus);
    started = !error;
    pthread_mutex_unlock(&starting);
    return error;
}

void gpu_worker_close(void)
{
    if (started) {
        stopping = true;
        sem_post(&wakeup);
        pthread_join(thread, NULL);
    }
    started = claimed = false;
    extra_call = NULL;
    TAILQ_INIT(&queue);
    sem_destroy(&wakeup);
}
