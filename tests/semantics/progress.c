/* SPDX-License-Identifier: BSD-3-Clause */
/* Transfers go on while a rank is elsewhere. Nothing is timed: a library that lacks this hangs. */
#include "support/baton.h"
#include "support/side.h"

#include <sched.h>

enum { PARTITIONS = 8, ROUNDS = 3 };

/* Long enough for a progress thread to have gone to sleep. */
enum { QUIET_US = 15000 };

static void lone_partitions_of(size_t partition_size)
{
    static const int lone[] = {5, 2, 3};
    struct side side = side_pair(PARTITIONS, partition_size);
    for (int round = 0; round < ROUNDS; round++) {
        side_start(&side);
        if (round == 1)
            test_sleep_us(QUIET_US);
        for (int i = 0; i < TEST_COUNT(lone); i++) {
            if (side.sends) {
                side_mark(&side, lone[i], round);
                baton_take();
            } else {
                side_await(&side, lone[i], round);
                baton_pass();
            }
        }
        for (int i = 0; side.sends && i < PARTITIONS; i++)
            if (i != 2 && i != 3 && i != 5)
                side_mark(&side, i, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

static void a_lone_partition_arrives_while_the_sender_computes(void)
{
    baton_open();
    side_for_each_size(lone_partitions_of);
    baton_close();
}

/* All marks but the first are candidates for merging, and the receiver starts after the last. */
static void burst_before_start_of(size_t partition_size)
{
    struct side side = side_pair(PARTITIONS, partition_size);
    for (int round = 0; round < ROUNDS; round++) {
        if (side.sends) {
            side_start(&side);
            for (int i = 1; i < PARTITIONS; i++)
                side_mark(&side, i, round);
            baton_pass();
            baton_take();
            side_mark(&side, 0, round);
        } else {
            baton_take();
            if (round == 1)
                test_sleep_us(QUIET_US);
            side_start(&side);
            for (int i = PARTITIONS - 1; i > 0; i--)
                side_await(&side, i, round);
            baton_pass();
        }
        side_finish(&side, round);
    }
    side_close(&side);
}

static void a_burst_arrives_while_the_sender_computes(void)
{
    baton_open();
    side_for_each_size(burst_before_start_of);
    baton_close();
}

struct absence {
    void (*leave)(void);
    void (*call_back)(void);
};

static void receive_token(void)
{
    CHECK_OK(MPI_Recv(NULL, 0, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

static void send_token(void)
{
    CHECK_OK(MPI_Send(NULL, 0, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD));
}

static void complete_while_away(int absent_rank, struct absence absence)
{
    /* The last is more than staging holds. */
    static const size_t sizes[] = {SIDE_TINY, SIDE_MEDIUM, SIDE_LARGE, 640000};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        struct side side = side_pair(PARTITIONS, sizes[i]);
        for (int round = 0; round < ROUNDS; round++) {
            side_start(&side);
            side_mark_all(&side, round);
            if (test_rank == absent_rank)
                absence.leave();
            side_finish(&side, round);
            if (test_rank != absent_rank)
                absence.call_back();
        }
        side_close(&side);
    }
}

static void either_side_completes_while_the_other_computes(void)
{
    baton_open();
    for (int rank = 0; rank < 2; rank++)
        complete_while_away(rank, (struct absence){baton_take, baton_pass});
    baton_close();
}

static void either_side_completes_while_the_other_is_in_mpi(void)
{
    for (int rank = 0; rank < 2; rank++)
        complete_while_away(rank, (struct absence){receive_token, send_token});
}

/* Those from PARRIVED on are for receivers. */
enum stall { WAIT, WAITALL, WAITANY, WAITSOME, TEST, GET_STATUS, PARRIVED, FLAG_AND_TEST, STALLS };

/* Calls on a Prequest never enter MPI, and must not use up the turns on which Test would. */
static void alternate_flag_and_test(struct side *side, int extra_polls)
{
    MPIX_Prequest prequest;
    int arrived;
    CHECK_OK(MPIX_Prequest_create(native_request(side->request), &prequest));
    for (int i = 0; i < extra_polls; i++)
        CHECK_OK(MPIX_Parrived(prequest, 0, &arrived));
    for (int flag = 0; !flag;) {
        CHECK_OK(MPIX_Parrived(prequest, 0, &arrived));
        CHECK_OK(API(Test)(&side->request, &flag, MPI_STATUS_IGNORE));
    }
}

static void stall_in(enum stall stall, int extra_polls, struct side *side)
{
    MPI_Status status;
    int flag = 0, index;
    switch (stall) {
    case WAITALL:
        CHECK_OK(API(Waitall)(1, &side->request, &status));
        break;
    case WAITANY:
        CHECK_OK(API(Waitany)(1, &side->request, &index, &status));
        break;
    case WAITSOME:
        CHECK_OK(API(Waitsome)(1, &side->request, &flag, &index, &status));
        break;
    case TEST:
        for (; !flag; sched_yield())
            CHECK_OK(API(Test)(&side->request, &flag, &status));
        break;
    case GET_STATUS:
        for (; !flag; sched_yield())
            CHECK_OK(API(Request_get_status)(side->request, &flag, &status));
        break;
    case PARRIVED:
        side_await(side, 0, stall);
        break;
    case FLAG_AND_TEST:
        alternate_flag_and_test(side, extra_polls);
        break;
    default:
        CHECK_OK(API(Wait)(&side->request, &status));
    }
}

/* The peer does its part only after a synchronous send, which needs this rank's MPI to progress. */
static void stall_with_pending_receive(int stalled_rank, enum stall stall, int extra_polls)
{
    enum { SIZE = 1 << 20 };
    unsigned char *message = test_alloc_kind(SIZE, TEST_MALLOC);
    struct side side = side_pair(1, SIDE_TINY);

    if (test_rank == stalled_rank) {
        MPI_Request pending;
        CHECK_OK(MPI_Irecv(message, SIZE, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD, &pending));
        side_start(&side);
        side_mark_all(&side, stall);
        baton_pass();
        stall_in(stall, extra_polls, &side);
        CHECK_OK(MPI_Wait(&pending, MPI_STATUS_IGNORE));
        CHECK_PAYLOAD(message, 0, SIZE, stall);
    } else {
        test_fill(message, 0, SIZE, stall);
        baton_take();
        CHECK_OK(MPI_Ssend(message, SIZE, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD));
        side_start(&side);
        side_mark_all(&side, stall);
    }
    side_finish(&side, stall);
    side_close(&side);
    test_free(message);
}

static void a_stalled_request_keeps_mpi_progressing(void)
{
    baton_open();
    for (enum stall stall = WAIT; stall < STALLS; stall++) {
        stall_with_pending_receive(1, stall, 0);
        if (stall < PARRIVED)
            stall_with_pending_receive(0, stall, 0);
    }
    for (int extra_polls = 1; extra_polls < 8; extra_polls++)
        stall_with_pending_receive(1, FLAG_AND_TEST, extra_polls);
    baton_close();
}

/* Each rank waits for its send first, and the other's receive is looked at only afterwards. */
static void crossed_waits_of(size_t partition_size)
{
    int tag = side_new_tag();
    size_t size = PARTITIONS * partition_size;
    struct side send = side_send(PARTITIONS, size, 1 - test_rank, tag, MPI_COMM_WORLD);
    struct side receive = side_recv(PARTITIONS, size, 1 - test_rank, tag, MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        side_start(&receive);
        side_round(&send, 2 * round + test_rank);
        side_finish(&receive, 2 * round + 1 - test_rank);
    }
    side_close(&send);
    side_close(&receive);
}

static void waiting_for_one_request_serves_the_others(void)
{
    side_for_each_size(crossed_waits_of);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(a_lone_partition_arrives_while_the_sender_computes),
        TEST_CASE(a_burst_arrives_while_the_sender_computes),
        TEST_CASE(either_side_completes_while_the_other_computes),
        TEST_CASE(either_side_completes_while_the_other_is_in_mpi),
        TEST_CASE(a_stalled_request_keeps_mpi_progressing),
        TEST_CASE(waiting_for_one_request_serves_the_others),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
