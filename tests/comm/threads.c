/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads make, use and free communicators and requests at once. */
#include <pthread.h>

#include "support/test.h"

enum { THREADS = 3, CYCLES = 12 };

struct worker {
    pthread_t thread;
    int index;
    MPI_Comm parent;
};

static MPI_Comm make_child(MPI_Comm parent, int cycle)
{
    MPI_Comm child;
    MPI_Group group;
    CHECK_OK(MPI_Comm_group(parent, &group));
    if (cycle % 3 == 0)
        CHECK_OK(MPI_Comm_dup(parent, &child));
    else if (cycle % 3 == 1)
        CHECK_OK(MPI_Comm_split(parent, 0, 0, &child));
    else
        CHECK_OK(MPI_Comm_create_group(parent, group, 0, &child));
    CHECK_OK(MPI_Group_free(&group));
    return child;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        int sent = cycle * THREADS + worker->index;
        int received = -1;
        int peer = 1 - test_rank;
        api_request requests[2];
        MPI_Comm comm = make_child(worker->parent, cycle);
        CHECK_OK(API(Psend_init)(&sent, 1, 1, MPI_INT, peer, 0, comm, MPI_INFO_NULL, &requests[0]));
        CHECK_OK(
            API(Precv_init)(&received, 1, 1, MPI_INT, peer, 0, comm, MPI_INFO_NULL, &requests[1]));
        CHECK_OK(MPI_Comm_free(&comm));
        CHECK_OK(API(Startall)(2, requests));
        CHECK_OK(API(Pready)(0, requests[0]));
        MPI_Status statuses[2];
        CHECK_OK(API(Waitall)(2, requests, statuses));
        CHECK_EQ(received, sent);
        CHECK_OK(API(Request_free)(&requests[0]));
        CHECK_OK(API(Request_free)(&requests[1]));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    struct worker workers[THREADS];
    test_begin(&argc, &argv, MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].parent));
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQ(pthread_join(workers[i].thread, NULL), 0);
        CHECK_OK(MPI_Comm_free(&workers[i].parent));
    }
    return test_end();
}
