/* SPDX-License-Identifier: BSD-3-Clause */
/* Host calls from several threads at once, under MPI_THREAD_MULTIPLE. */
#include "support/threads.h"
#include "support/side.h"

#include <sched.h>
#include <stdatomic.h>

enum { WORKERS = 4, PARTITIONS = 24 };

struct job {
    struct side side;
    int round;
};

static int rounds_for(size_t partition_size)
{
    return partition_size == SIDE_LARGE ? 2 : 25;
}

static void work_share(const struct job *job, int worker)
{
    for (int i = worker; i < job->side.partitions; i += WORKERS)
        if (job->side.sends)
            side_mark(&job->side, i, job->round);
        else
            side_await(&job->side, i, job->round);
}

static void work_or_test(int thread, void *shared)
{
    struct job *job = shared;
    if (thread > 0) {
        work_share(job, thread - 1);
        return;
    }
    api_request request = job->side.request;
    for (int flag = 0; !flag; sched_yield())
        CHECK_OK(API(Test)(&request, &flag, MPI_STATUS_IGNORE));
}

static void work_or_wait(int thread, void *shared)
{
    struct job *job = shared;
    api_request request = job->side.request;
    if (thread > 0)
        work_share(job, thread - 1);
    else
        CHECK_OK(API(Wait)(&request, MPI_STATUS_IGNORE));
}

static void rounds_of(size_t partition_size, void (*body)(int, void *))
{
    struct job job = {side_open(test_rank == 0 ? PARTITIONS : 8, PARTITIONS * partition_size,
                                side_new_tag(), MPI_COMM_WORLD),
                      0};
    for (; job.round < rounds_for(partition_size); job.round++) {
        side_start(&job.side);
        test_threads(WORKERS + 1, body, &job);
        side_finish(&job.side, job.round);
    }
    side_close(&job.side);
}

static void testing_rounds_of(size_t partition_size)
{
    rounds_of(partition_size, work_or_test);
}

static void waiting_rounds_of(size_t partition_size)
{
    rounds_of(partition_size, work_or_wait);
}

/* Open MPI 12935. */
static void four_threads_work_while_a_fifth_tests(void)
{
    side_for_each_size(testing_rounds_of);
}

static void four_threads_work_while_a_fifth_waits(void)
{
    side_for_each_size(waiting_rounds_of);
}

static void poll_every_partition(int thread, void *shared)
{
    const struct job *job = shared;
    if (job->side.sends)
        work_share(job, thread);
    for (int i = 0; !job->side.sends && i < job->side.partitions; i++)
        side_await(&job->side, i, job->round);
}

static void shared_polling_of(size_t partition_size)
{
    struct job job = {side_pair(6, partition_size), 0};
    for (; job.round < rounds_for(partition_size); job.round++) {
        side_start(&job.side);
        test_threads(WORKERS, poll_every_partition, &job);
        side_finish(&job.side, job.round);
    }
    side_close(&job.side);
}

static void threads_poll_the_same_partition(void)
{
    side_for_each_size(shared_polling_of);
}

static void live_own_life(int thread, void *shared)
{
    const int *tags = shared;
    int peer = 1 - test_rank;
    size_t size = 4 * (thread < 2 ? SIDE_TINY : SIDE_MEDIUM);
    for (int life = 0; life < 20; life++) {
        struct side side = (thread + life) % 2 == test_rank
                               ? side_send(4, size, peer, tags[thread], MPI_COMM_WORLD)
                               : side_recv(2, size, peer, tags[thread], MPI_COMM_WORLD);
        for (int round = 0; round < 3; round++)
            side_round(&side, 3 * (WORKERS * life + thread) + round);
        side_close(&side);
    }
}

static void threads_init_run_and_free_their_own_pairs(void)
{
    int tags[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        tags[i] = side_new_tag();
    test_threads(WORKERS, live_own_life, tags);
}

struct harvest {
    struct job job;
    atomic_int reports[PARTITIONS];
};

static void harvest_any(int thread, void *shared)
{
    struct harvest *harvest = shared;
    const struct job *job = &harvest->job;
    if (job->side.sends) {
        work_share(job, thread);
        return;
    }
    for (;; sched_yield()) {
        int partition, flag;
        CHECK_OK(MPIX_Parrived_any(native_request(job->side.request), &partition, &flag));
        if (flag && partition == MPI_UNDEFINED)
            return;
        if (flag) {
            CHECK(partition >= 0 && partition < PARTITIONS);
            side_verify(&job->side, partition, job->round);
            harvest->reports[partition]++;
        }
    }
}

static void parrived_any_reports_each_partition_to_one_thread(void)
{
    struct harvest harvest = {.job.side = side_pair(PARTITIONS, SIDE_MEDIUM)};
    for (struct job *job = &harvest.job; job->round < 25; job->round++) {
        side_start(&job->side);
        test_threads(WORKERS, harvest_any, &harvest);
        side_finish(&job->side, job->round);
        for (int i = 0; !job->side.sends && i < PARTITIONS; i++)
            CHECK_EQ(harvest.reports[i], job->round + 1);
    }
    side_close(&harvest.job.side);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(four_threads_work_while_a_fifth_tests),
        TEST_CASE(four_threads_work_while_a_fifth_waits),
        TEST_CASE(threads_poll_the_same_partition),
        TEST_CASE(threads_init_run_and_free_their_own_pairs),
        TEST_CASE(parrived_any_reports_each_partition_to_one_thread),
    };
    return test_main(argc, argv, MPI_THREAD_MULTIPLE, cases, TEST_COUNT(cases));
}
