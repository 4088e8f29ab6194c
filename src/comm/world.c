/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates partix's private communicator, under a timeout. A rank that runs without partix never
 * joins and sends no sign of that, so only a timer thread can notice it. */
#include "comm/world.h"

#include "base/mpi_library.h"
#include "base/thread.h"
#include "base/util.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { GROUP_TAG = 28792, MOST_RANKS_COUNTED = 3000, STAGGERED_RANKS = 10, TICKS_APART = 5 };
#define TICK_NS 100000000

/* The timer's first ticks are short. The MPI library spins in MPI_Comm_create_group, and with more
 * ranks than cores each wake-up of the timer lets the scheduler run another rank. That makes the
 * call three times as fast. */
enum { SHORT_TICKS = 2000, SHORT_TICK_NS = 100000 };

static sem_t joined;
static uint64_t ticks_allowed;
static int own_rank;

/* The timer thread. It counts ticks, since a clock would also run while the job is suspended. */
static void *await_others(void *unused)
{
    (void)unused;
    for (uint64_t tick = 0; tick < SHORT_TICKS + ticks_allowed; tick++) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += tick < SHORT_TICKS ? SHORT_TICK_NS : TICK_NS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (sem_timedwait(&joined, &until) == 0)
            return NULL;
    }
    (void)fprintf(stderr,
                  "partix: rank %d ends the job: some ranks have not started partix within "
                  "PARTIX_START_TIMEOUT. Link or preload partix on all ranks or on none.\n",
                  own_rank);
    (void)raise(SIGKILL);
    _exit(EXIT_FAILURE);
}

/* Open MPI's Comm_create_group sends ordinary messages, which a wildcard receive that the program
 * has posted would take. Comm_split copies none of the program's attributes. */
int world_open_collectively(MPI_Comm *world)
{
    __typeof__(&PMPI_Comm_split) split = dlsym(mpi_library_in_use()->handle, "PMPI_Comm_split");
    return split(MPI_COMM_WORLD, 0, 0, world);
}

int world_open(uint64_t timeout_ns, MPI_Comm *world)
{
    int ranks;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* A large job gets more time. The lowest ranks time out one after the other, so that only one
     * prints the message. */
    ticks_allowed = timeout_ns / TICK_NS + min_u64((uint64_t)ranks, MOST_RANKS_COUNTED) +
                    TICKS_APART * min_u64((uint64_t)own_rank, STAGGERED_RANKS);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    sem_init(&joined, 0, 0);
    pthread_t timer;
    bool timed =
        timeout_ns && ranks > 1 && thread_start(&timer, "partix-start", await_others, &cpus) == 0;

    /* Unlike MPI_Comm_dup, this takes no place in the order of the collective calls on
     * MPI_COMM_WORLD, and copies none of the program's attributes. partix's own wrapper is
     * bypassed. */
    __typeof__(&PMPI_Comm_create_group) create_group =
        dlsym(mpi_library_in_use()->handle, "PMPI_Comm_create_group");
    MPI_Group everyone;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    int code = create_group(MPI_COMM_WORLD, everyone, GROUP_TAG, world);
    PMPI_Group_free(&everyone);
    if (timed) {
        sem_post(&joined);
        pthread_join(timer, NULL);
    }
    sem_destroy(&joined);
    return code;
}
