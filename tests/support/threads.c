/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/threads.h"

#include "support/check.h"

#include <pthread.h>

enum { MAX_THREADS = 16 };

struct worker {
    pthread_t id;
    int index;
    void (*body)(int thread, void *shared);
    void *shared;
};

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    worker->body(worker->index, worker->shared);
    return NULL;
}

void test_threads(int count, void (*body)(int thread, void *shared), void *shared)
{
    struct worker workers[MAX_THREADS];
    CHECK(count <= MAX_THREADS);
    for (int i = 1; i < count; i++) {
        workers[i] = (struct worker){.index = i, .body = body, .shared = shared};
        CHECK_EQ(pthread_create(&workers[i].id, NULL, run_worker, &workers[i]), 0);
    }
    body(0, shared);
    for (int i = 1; i < count; i++)
        CHECK_EQ(pthread_join(workers[i].id, NULL), 0);
}
