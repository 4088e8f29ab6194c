/* SPDX-License-Identifier: BSD-3-Clause */
/* Habits of programs that are right on their MPI library. Two ranks. */
#include "support/side.h"

enum { PARTITIONS = 4, ORDINARY_BYTES = 1 << 20, MOST_POLLS = 100, PAUSE_US = 5000 };
enum poll { TEST, TESTALL, TESTANY, TESTSOME, GET_STATUS, PARRIVED, POLLS };

static bool poll_once(enum poll poll, struct side *side)
{
    int flag = 0, index;
    MPI_Status status;
    if (poll == TEST)
        CHECK_OK(API(Test)(&side->request, &flag, &status));
    else if (poll == TESTALL)
        CHECK_OK(API(Testall)(1, &side->request, &flag, &status));
    else if (poll == TESTANY)
        CHECK_OK(API(Testany)(1, &side->request, &index, &flag, &status));
    else if (poll == TESTSOME)
        CHECK_OK(API(Testsome)(1, &side->request, &flag, &index, &status));
    else if (poll == GET_STATUS)
        CHECK_OK(API(Request_get_status)(side->request, &flag, &status));
    else
        flag = side_arrived(side, 0);
    return flag;
}

/* The sender marks only after an ordinary message has arrived, which the receiver's polls must
 * bring about. They are counted, not timed, and the pauses leave a slow machine its time. */
static void rare_polls_move_ordinary_messages(void)
{
    unsigned char *ordinary = test_alloc_kind(ORDINARY_BYTES, TEST_MALLOC);
    struct side side = side_pair(PARTITIONS, SIDE_TINY);
    side_round(&side, 1);
    for (enum poll poll = 0; poll < POLLS; poll++) {
        MPI_Request receive = MPI_REQUEST_NULL;
        side_start(&side);
        if (side.sends) {
            test_barrier();
            CHECK_OK(MPI_Ssend(ordinary, ORDINARY_BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
            side_mark_all(&side, poll);
        } else {
            CHECK_OK(MPI_Irecv(ordinary, ORDINARY_BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &receive));
            test_barrier();
            for (int polls = 0; !poll_once(poll, &side); polls++) {
                CHECK_MSG(polls < MOST_POLLS, "poll %d", poll);
                test_sleep_us(PAUSE_US + 200L * polls);
            }
        }
        side_finish(&side, poll);
        CHECK_OK(MPI_Wait(&receive, MPI_STATUS_IGNORE));
    }
    side_close(&side);
    test_free(ordinary);
}

static void free_after_the_round(size_t partition_size)
{
    for (int rounds = 0; rounds < 2; rounds++) {
        struct side side = side_pair(PARTITIONS, partition_size);
        if (rounds)
            side_round(&side, 1);
        side_start(&side);
        side_mark_all(&side, 2);
        for (int partition = 0; !side.sends && partition < PARTITIONS; partition++)
            side_await(&side, partition, 2);
        test_barrier();
        side_close(&side);
    }
}

static void a_finished_round_needs_no_wait(void)
{
    side_for_each_size(free_after_the_round);
}

static void free_before_the_receive(size_t partition_size)
{
    struct side side = side_pair(PARTITIONS, partition_size);
    if (side.sends) {
        side_start(&side);
        side_mark_all(&side, 3);
        CHECK_OK(API(Request_free)(&side.request));
    }
    test_barrier();
    if (!side.sends) {
        side_round(&side, 3);
        CHECK_OK(API(Request_free)(&side.request));
    }
    test_barrier();
    /* The progress thread may have read the buffer. ThreadSanitizer does not see the order that
     * passes through the other rank, but does see that of these calls. */
    side_settle();
    test_free(side.buffer);
}

static void a_fully_marked_send_arrives_after_its_free(void)
{
    side_for_each_size(free_before_the_receive);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(rare_polls_move_ordinary_messages),
        TEST_CASE(a_finished_round_needs_no_wait),
        TEST_CASE(a_fully_marked_send_arrives_after_its_free),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
