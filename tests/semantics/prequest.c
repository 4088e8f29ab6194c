/* SPDX-License-Identifier: BSD-3-Clause */
/* CPU threads on a Prequest: the protocol that kernels use, under MPI_THREAD_FUNNELED. */
#include "support/baton.h"
#include "support/side.h"
#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

enum { WORKERS = 3, SEND_PARTITIONS = 18, RECEIVE_PARTITIONS = 6 };

struct job {
    struct side side;
    MPIX_Prequest prequest;
    int round;
    int rounds;
    pthread_barrier_t barrier;
};

static struct job job_over(struct side side)
{
    struct job job = {.side = side, .rounds = side.size > 1000000 ? 2 : 8};
    CHECK_OK(MPIX_Prequest_create(native_request(side.request), &job.prequest));
    return job;
}

static struct job open_job(size_t partition_size, MPI_Comm comm)
{
    return job_over(side_open(test_rank == 0 ? SEND_PARTITIONS : RECEIVE_PARTITIONS,
                              SEND_PARTITIONS * (partition_size / 2), side_new_tag(), comm));
}

static void close_job(struct job *job)
{
    CHECK_OK(MPIX_Prequest_free(&job->prequest));
    side_close(&job->side);
}

/* The checks on these calls avoid CHECK_OK, whose message would call MPI from a worker. */
static void mark(const struct job *job, int partition, int round)
{
    side_fill(&job->side, partition, round);
    CHECK_EQ(MPIX_Pready(partition, job->prequest), MPI_SUCCESS);
}

static bool arrived(const struct job *job, int partition)
{
    int flag;
    CHECK_EQ(MPIX_Parrived(job->prequest, partition, &flag), MPI_SUCCESS);
    return flag;
}

static void await(const struct job *job, int partition, int round)
{
    if (partition % 2 == round % 2)
        CHECK_EQ(MPIX_Parrived_wait(job->prequest, partition), MPI_SUCCESS);
    else
        while (!arrived(job, partition))
            sched_yield();
    side_verify(&job->side, partition, round);
}

/* Each worker takes six send partitions, and marks them in its own way. */
static void mark_share(const struct job *job, int worker, int round)
{
    int first = 6 * worker;
    const int list[] = {first + 4, first, first + 5, first + 2, first + 1, first + 3};
    for (int i = 0; i < 6; i++)
        side_fill(&job->side, first + i, round);

    if ((worker + round) % 3 == 0)
        CHECK_EQ(MPIX_Pready_range(first, first + 5, job->prequest), MPI_SUCCESS);
    else if ((worker + round) % 3 == 1)
        CHECK_EQ(MPIX_Pready_list(6, list, job->prequest), MPI_SUCCESS);
    else
        for (int i = 0; i < 6; i++)
            CHECK_EQ(MPIX_Pready(list[i], job->prequest), MPI_SUCCESS);
}

static void do_share(const struct job *job, int worker, int round)
{
    if (job->side.sends)
        mark_share(job, worker, round);
    for (int i = worker; !job->side.sends && i < RECEIVE_PARTITIONS; i += WORKERS - 1)
        await(job, i, round);
}

static void work(int thread, void *shared)
{
    const struct job *job = shared;
    do_share(job, thread, job->round);
}

static void run_rounds(size_t partition_size, int threads, void (*body)(int, void *))
{
    struct job job = open_job(partition_size, MPI_COMM_WORLD);
    for (; job.round < job.rounds; job.round++) {
        side_start(&job.side);
        test_threads(threads, body, &job);
        side_finish(&job.side, job.round);
    }
    close_job(&job);
}

static void working_rounds_of(size_t partition_size)
{
    run_rounds(partition_size, WORKERS, work);
}

static void threads_mark_and_poll(void)
{
    side_for_each_size(working_rounds_of);
}

static void work_or_wait(int thread, void *shared)
{
    struct job *job = shared;
    if (thread == 0)
        CHECK_OK(API(Wait)(&job->side.request, MPI_STATUS_IGNORE));
    else
        do_share(job, thread - 1, job->round);
}

static void waiting_rounds_of(size_t partition_size)
{
    run_rounds(partition_size, WORKERS + 1, work_or_wait);
}

static void threads_work_while_the_host_waits(void)
{
    side_for_each_size(waiting_rounds_of);
}

static void mix_with_host_calls(int thread, void *shared)
{
    const struct job *job = shared;
    for (int i = (thread + job->round) % 2; job->side.sends && i < SEND_PARTITIONS; i += 2)
        if (thread == 0)
            side_mark(&job->side, i, job->round);
        else
            mark(job, i, job->round);
    for (int i = 0; !job->side.sends && i < RECEIVE_PARTITIONS; i++)
        if (thread == 0)
            side_await(&job->side, i, job->round);
        else
            await(job, i, job->round);
}

static void mixed_rounds_of(size_t partition_size)
{
    run_rounds(partition_size, 2, mix_with_host_calls);
}

static void host_and_flag_calls_mix_in_a_round(void)
{
    side_for_each_size(mixed_rounds_of);
}

static void contribute(int thread, void *shared)
{
    const struct job *job = shared;
    if (!job->side.sends) {
        do_share(job, thread, job->round);
        return;
    }
    size_t size = job->side.size / SEND_PARTITIONS;
    size_t begin = size * thread / WORKERS, end = size * (thread + 1) / WORKERS;
    for (int step = 0; step < SEND_PARTITIONS; step++) {
        int i = (step + 5 * thread) % SEND_PARTITIONS;
        test_fill(job->side.buffer, i * size + begin, end - begin, job->round);
        CHECK_EQ(MPIX_Pcontribute(i, WORKERS, job->prequest), MPI_SUCCESS);
    }
}

static void contributed_rounds_of(size_t partition_size)
{
    run_rounds(partition_size, WORKERS, contribute);
}

static void threads_fill_a_partition_together(void)
{
    side_for_each_size(contributed_rounds_of);
}

static void only_the_last_contributor_marks(void)
{
    struct job job = job_over(side_pair(1, SIDE_TINY));
    for (int round = 0; round < 3; round++) {
        int contributors = 2 + round;
        side_start(&job.side);
        for (int i = 1; job.side.sends && i < contributors; i++)
            CHECK_OK(MPIX_Pcontribute(0, contributors, job.prequest));
        side_settle();
        CHECK(job.side.sends || !arrived(&job, 0));
        test_barrier();

        if (job.side.sends) {
            side_fill(&job.side, 0, round);
            CHECK_OK(MPIX_Pcontribute(0, contributors, job.prequest));
        }
        side_finish(&job.side, round);
    }
    close_job(&job);
}

/* What a persistent kernel does: many rounds, with no host call between them. */
static void run_persistently(int thread, void *shared)
{
    struct job *job = shared;
    for (int round = job->round; round < job->round + job->rounds; round++) {
        if (round > job->round) {
            pthread_barrier_wait(&job->barrier);
            if (thread == round % WORKERS)
                CHECK_EQ(MPIX_Pnext_round(job->prequest), MPI_SUCCESS);
            pthread_barrier_wait(&job->barrier);
        }
        do_share(job, thread, round);
    }
}

static void persistent_rounds_with(size_t partition_size, bool persistent)
{
    struct job job = open_job(partition_size, MPI_COMM_WORLD);
    CHECK_EQ(pthread_barrier_init(&job.barrier, NULL, WORKERS), 0);
    for (int launch = 0; launch < 2; launch++, job.round += job.rounds) {
        if (persistent) {
            side_start(&job.side);
            test_threads(WORKERS, run_persistently, &job);
            side_finish(&job.side, job.round + job.rounds - 1);
        }
        for (int i = 0; !persistent && i < job.rounds; i++)
            side_round(&job.side, job.round + i);
    }
    pthread_barrier_destroy(&job.barrier);
    close_job(&job);
}

static void persistent_rounds_of(size_t partition_size)
{
    persistent_rounds_with(partition_size, true);
    persistent_rounds_with(partition_size, test_rank == 0);
    persistent_rounds_with(partition_size, test_rank == 1);
}

static void threads_run_rounds_without_the_host(void)
{
    side_for_each_size(persistent_rounds_of);
}

/* The sender's only call is the store of one flag. In round 1 the library has been quiet. */
static void lone_mark_of(size_t partition_size)
{
    struct job job = job_over(side_pair(3, partition_size));
    for (int round = 0; round < 3; round++) {
        side_start(&job.side);
        if (round == 1)
            test_sleep_us(15000);
        if (job.side.sends) {
            mark(&job, 1, round);
            baton_take();
            mark(&job, 0, round);
            mark(&job, 2, round);
        } else {
            await(&job, 1, round);
            CHECK(!arrived(&job, 0) && !arrived(&job, 2));
            baton_pass();
        }
        side_finish(&job.side, round);
    }
    close_job(&job);
}

static void a_lone_mark_arrives_while_the_sender_computes(void)
{
    baton_open();
    side_for_each_size(lone_mark_of);
    baton_close();
}

static void self_send_of(size_t partition_size)
{
    int tag = side_new_tag();
    struct job send = job_over(side_send(4, 4 * partition_size, 0, tag, MPI_COMM_SELF));
    struct job receive = job_over(side_recv(2, 4 * partition_size, 0, tag, MPI_COMM_SELF));
    side_start(&send.side);
    side_start(&receive.side);
    for (int round = 0; round < 4; round++) {
        if (round > 0) {
            CHECK_OK(MPIX_Pnext_round(send.prequest));
            CHECK_OK(MPIX_Pnext_round(receive.prequest));
        }
        for (int i = 0; i < 2; i++) {
            mark(&send, 2 * i, round);
            CHECK(!arrived(&receive, i));
            mark(&send, 2 * i + 1, round);
            await(&receive, i, round);
        }
    }
    side_finish(&send.side, 3);
    side_finish(&receive.side, 3);
    close_job(&send);
    close_job(&receive);
}

static void sends_to_oneself(void)
{
    side_for_each_size(self_send_of);
}

static void proc_null_and_inactive_requests(void)
{
    struct job send = job_over(side_send(2, 64, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    struct job receive = job_over(side_recv(2, 64, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    CHECK(arrived(&receive, 0));
    side_start(&send.side);
    side_start(&receive.side);
    for (int round = 0; round < 3; round++) {
        if (round > 0) {
            CHECK_OK(MPIX_Pnext_round(send.prequest));
            CHECK_OK(MPIX_Pnext_round(receive.prequest));
        }
        mark(&send, 0, round);
        mark(&send, 1, round);
        CHECK_OK(MPIX_Parrived_wait(receive.prequest, 1));
    }
    side_finish(&send.side, 2);
    CHECK_OK(API(Wait)(&receive.side.request, MPI_STATUS_IGNORE));
    CHECK_BLANK(receive.side.buffer, 0, 64);
    close_job(&send);
    close_job(&receive);
}

/* Prequests come and go between rounds, and in the middle of one. */
static void a_prequest_is_created_at_any_time(void)
{
    struct side side = side_pair(2, SIDE_MEDIUM);
    for (int round = 0; round < 8; round += 2) {
        side_round(&side, round);
        side_start(&side);
        if (side.sends)
            side_mark(&side, 0, round + 1);
        else
            side_await(&side, 0, round + 1);

        struct job job = job_over(side);
        if (side.sends) {
            mark(&job, 1, round + 1);
        } else {
            await(&job, 0, round + 1);
            await(&job, 1, round + 1);
        }
        side_finish(&side, round + 1);
        CHECK(side.sends || arrived(&job, 1));
        CHECK_OK(MPIX_Prequest_free(&job.prequest));
    }
    side_close(&side);
}

static int mark_out_of_range(const struct job *job)
{
    return MPIX_Pready(SEND_PARTITIONS, job->prequest);
}

static int mark_twice(const struct job *job)
{
    CHECK_OK(MPIX_Pready(1, job->prequest));
    return MPIX_Pready(1, job->prequest);
}

static int mark_after_the_host(const struct job *job)
{
    CHECK_OK(API(Pready)(1, job->side.request));
    return MPIX_Pready(1, job->prequest);
}

static int mark_backward_range(const struct job *job)
{
    return MPIX_Pready_range(2, 1, job->prequest);
}

static int mark_bad_list(const struct job *job)
{
    static const int list[] = {0, -1};
    return MPIX_Pready_list(2, list, job->prequest);
}

static int contribute_with_nobody(const struct job *job)
{
    return MPIX_Pcontribute(0, 0, job->prequest);
}

static int mark_first(const struct job *job)
{
    return MPIX_Pready(0, job->prequest);
}

static int poll_first(const struct job *job)
{
    int flag;
    return MPIX_Parrived(job->prequest, 0, &flag);
}

static int await_out_of_range(const struct job *job)
{
    return MPIX_Parrived_wait(job->prequest, RECEIVE_PARTITIONS);
}

static MPI_Comm forgiving_comm(void)
{
    MPI_Comm comm;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    return comm;
}

struct misuse {
    const char *name;
    int (*commit)(const struct job *job);
    int rank;
    int error_class;
};

static void misuse_with(struct misuse misuse, size_t partition_size, int good_rounds, MPI_Comm comm)
{
    test_context("%s after %d rounds, size %zu", misuse.name, good_rounds, partition_size);
    struct job job = open_job(partition_size, comm);
    for (int round = 0; round < good_rounds; round++)
        side_round(&job.side, round);
    side_start(&job.side);
    test_barrier();
    if (test_rank == misuse.rank)
        CHECK_EQ(misuse.commit(&job), misuse.error_class);

    /* As a kernel does: ignore the codes, and go on waiting. */
    for (int i = 0; !job.side.sends && i < RECEIVE_PARTITIONS; i++) {
        for (int flag = 0; !flag; sched_yield())
            MPIX_Parrived(job.prequest, i, &flag);
        MPIX_Parrived_wait(job.prequest, i);
    }
    if (good_rounds > 0)
        CHECK(MPIX_Pnext_round(job.prequest) != MPI_SUCCESS);
    CHECK_ERROR(API(Wait)(&job.side.request, MPI_STATUS_IGNORE), misuse.error_class, "Wait");
    close_job(&job);
}

static void misuse_fails_both_ranks(void)
{
    static const struct misuse misuses[] = {
        {"a mark out of range", mark_out_of_range, 0, MPI_ERR_ARG},
        {"a second mark", mark_twice, 0, MPI_ERR_ARG},
        {"a mark after the host's", mark_after_the_host, 0, MPI_ERR_ARG},
        {"low > high", mark_backward_range, 0, MPI_ERR_ARG},
        {"a bad list", mark_bad_list, 0, MPI_ERR_ARG},
        {"no contributors", contribute_with_nobody, 0, MPI_ERR_ARG},
        {"Parrived on a send (MPI-ACX 2)", poll_first, 0, MPI_ERR_REQUEST},
        {"Pready on a receive", mark_first, 1, MPI_ERR_REQUEST},
        {"a wait out of range", await_out_of_range, 1, MPI_ERR_ARG},
    };
    MPI_Comm comm = forgiving_comm();
    for (int i = 0; i < TEST_COUNT(misuses); i++) {
        misuse_with(misuses[i], SIDE_TINY, 0, comm);
        misuse_with(misuses[i], SIDE_MEDIUM, 2, comm);
        misuse_with(misuses[i], SIDE_LARGE / 5, i % 2, comm);
    }

    CHECK_OK(MPI_Comm_free(&comm));
}

static void early_misuse_with(int rank, int good_rounds, MPI_Comm comm)
{
    struct job job = open_job(SIDE_TINY, comm);
    for (int round = 0; round < good_rounds; round++)
        side_round(&job.side, round);
    if (test_rank == rank)
        CHECK_EQ(mark_first(&job), MPI_ERR_REQUEST);
    API(Start)(&job.side.request);
    CHECK_ERROR(API(Wait)(&job.side.request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "Wait");
    close_job(&job);
}

/* Before the first Start, the pair is not linked yet. */
static void misuse_before_start_fails_both_ranks(void)
{
    MPI_Comm comm = forgiving_comm();
    for (int rank = 0; rank < 2; rank++) {
        early_misuse_with(rank, 0, comm);
        early_misuse_with(rank, 1, comm);
    }
    CHECK_OK(MPI_Comm_free(&comm));
}

static void unequal_sizes_release_a_waiting_thread(void)
{
    MPI_Comm comm = forgiving_comm();
    struct job job = job_over(side_open(2, test_rank == 0 ? 64 : 66, side_new_tag(), comm));
    API(Start)(&job.side.request);
    if (!job.side.sends)
        CHECK(MPIX_Parrived_wait(job.prequest, 0) != MPI_SUCCESS);
    CHECK_ERROR(API(Wait)(&job.side.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "66");
    close_job(&job);
    CHECK_OK(MPI_Comm_free(&comm));
}

/* Pready stores a flag and then calls the library. A thread can lose its core between the two for
 * longer than the round lasts. */
static void a_late_call_marks_nothing_in_the_next_round(void)
{
    struct job job = open_job(SIDE_TINY, MPI_COMM_WORLD);
    side_round(&job.side, 1);
    side_start(&job.side);
    /* Until the progress thread has stopped spinning. */
    test_sleep_us(20000);
    for (int partition = 0; job.side.sends && partition < SEND_PARTITIONS; partition++)
        partix_cpu_marked(native_request(job.side.request), partition);
    test_barrier();
    CHECK(job.side.sends || !arrived(&job, 0));
    test_barrier();
    side_mark_all(&job.side, 2);
    side_finish(&job.side, 2);
    close_job(&job);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(threads_mark_and_poll),
        TEST_CASE(threads_work_while_the_host_waits),
        TEST_CASE(host_and_flag_calls_mix_in_a_round),
        TEST_CASE(threads_fill_a_partition_together),
        TEST_CASE(only_the_last_contributor_marks),
        TEST_CASE(threads_run_rounds_without_the_host),
        TEST_CASE(a_lone_mark_arrives_while_the_sender_computes),
        TEST_CASE(a_late_call_marks_nothing_in_the_next_round),
        TEST_CASE(sends_to_oneself),
        TEST_CASE(proc_null_and_inactive_requests),
        TEST_CASE(a_prequest_is_created_at_any_time),
        TEST_CASE(misuse_fails_both_ranks),
        TEST_CASE(misuse_before_start_fails_both_ranks),
        TEST_CASE(unequal_sizes_release_a_waiting_thread),
    };
    return test_main(argc, argv, MPI_THREAD_FUNNELED, cases, TEST_COUNT(cases));
}
