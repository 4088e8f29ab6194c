/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), const cpu_set_t *cpus)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        pthread_setname_np(*thread, name);
        /* Where a control group forbids these CPUs, the thread keeps its creator's. */
        pthread_setaffinity_np(*thread, sizeof *cpus, cpus);
    }
    return error;
}
