/* SPDX-License-Identifier: BSD-3-Clause */
/* Which send meets which receive, and what freeing a request does to that. */
#include "support/baton.h"
#include "support/side.h"

enum { PARTITIONS = 4, SIZE = PARTITIONS * SIDE_MEDIUM };

static struct side open_on_world(int tag)
{
    return side_open(PARTITIONS, SIZE, tag, MPI_COMM_WORLD);
}

/* Side i carries seed + i. The two ranks start their sides in opposite orders. */
static void round_of_each(struct side sides[], int count, uint64_t seed)
{
    for (int i = 0; i < count; i++)
        side_start(&sides[test_rank == 0 ? i : count - 1 - i]);
    for (int i = count - 1; i >= 0; i--)
        side_mark_all(&sides[i], seed + i);
    for (int i = 0; i < count; i++)
        side_finish(&sides[i], seed + i);
}

static void run_and_close(struct side sides[], int count)
{
    for (int round = 0; round < 3; round++)
        round_of_each(sides, count, round * count);
    for (int i = 0; i < count; i++)
        side_close(&sides[i]);
}

static void init_order_decides(void)
{
    int tag = side_new_tag();
    struct side sides[5];
    for (int i = 0; i < TEST_COUNT(sides); i++)
        sides[i] = open_on_world(tag);
    run_and_close(sides, TEST_COUNT(sides));
}

static void a_match_is_for_life(void)
{
    int tag = side_new_tag();
    struct side sides[2];
    sides[0] = open_on_world(tag);
    side_round(&sides[0], 50);
    sides[1] = open_on_world(tag);
    side_round(&sides[1], 51);
    run_and_close(sides, 2);
}

static void tags_separate_pairs(void)
{
    int *upper_bound, found;
    CHECK_OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &upper_bound, &found));
    CHECK(found);

    const int tags[] = {0, 1, *upper_bound};
    struct side sides[3];
    for (int step = 0; step < 3; step++) {
        int i = test_rank == 0 ? step : 2 - step;
        sides[i] = open_on_world(tags[i]);
    }
    run_and_close(sides, 3);
}

static void communicators_separate_pairs(void)
{
    int tag = side_new_tag();
    MPI_Comm comms[3] = {MPI_COMM_WORLD};
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]));
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comms[2]));

    struct side sides[3];
    for (int step = 0; step < 3; step++) {
        int i = test_rank == 0 ? step : 2 - step;
        sides[i] = side_open(PARTITIONS, SIZE, tag, comms[i]);
    }
    run_and_close(sides, 3);
    CHECK_OK(MPI_Comm_free(&comms[1]));
    CHECK_OK(MPI_Comm_free(&comms[2]));
}

/* Each rank receives from itself and from the other, all on one tag. */
static void sources_separate_pairs(void)
{
    int tag = side_new_tag();
    struct side sends[2], receives[2];
    for (int peer = 0; peer < 2; peer++) {
        sends[peer] = side_send(PARTITIONS, SIZE, peer, tag, MPI_COMM_WORLD);
        receives[1 - peer] = side_recv(PARTITIONS, SIZE, 1 - peer, tag, MPI_COMM_WORLD);
    }
    for (int peer = 0; peer < 2; peer++) {
        side_start(&receives[peer]);
        side_start(&sends[peer]);
        side_mark_all(&sends[peer], 2 * test_rank + peer);
    }
    for (int peer = 0; peer < 2; peer++) {
        side_finish(&receives[peer], 2 * peer + test_rank);
        side_finish(&sends[peer], 2 * test_rank + peer);
        side_close(&receives[peer]);
        side_close(&sends[peer]);
    }
}

static void a_wildcard_receive_sees_nothing(void)
{
    char text[64] = "";
    MPI_Request wildcard;
    CHECK_OK(MPI_Irecv(text, sizeof(text), MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                       &wildcard));
    struct side side = side_pair(PARTITIONS, SIDE_MEDIUM);
    run_and_close(&side, 1);

    int done;
    CHECK_OK(MPI_Test(&wildcard, &done, MPI_STATUS_IGNORE));
    CHECK(!done);
    test_barrier();
    CHECK_OK(MPI_Send("mine", 5, MPI_CHAR, 1 - test_rank, 0, MPI_COMM_WORLD));
    CHECK_OK(MPI_Wait(&wildcard, MPI_STATUS_IGNORE));
    CHECK_STR(text, "mine");
}

static void an_ordinary_send_does_not_match(void)
{
    int tag = side_new_tag();
    struct side side = side_open(1, SIDE_TINY, tag, MPI_COMM_WORLD);
    side_start(&side);

    char text[SIDE_TINY] = "";
    if (side.sends) {
        CHECK_OK(MPI_Send("regular", SIDE_TINY, MPI_BYTE, 1, tag, MPI_COMM_WORLD));
    } else {
        CHECK_OK(MPI_Recv(text, SIDE_TINY, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_STR(text, "regular");
        CHECK(!side_arrived(&side, 0));
    }
    test_barrier();
    side_mark_all(&side, 1);
    side_finish(&side, 1);
    side_close(&side);
}

/* The rank that goes first makes all its local calls while the other is away from the library. */
static void local_calls_with(int first, size_t partition_size)
{
    int unused_tag = side_new_tag();
    if (test_rank != first)
        baton_take();

    struct side unused = open_on_world(unused_tag);
    side_close(&unused);
    struct side side = side_pair(PARTITIONS, partition_size);
    side_start(&side);
    side_mark_all(&side, 1);
    if (first == 1 && !side.sends)
        CHECK(!side_arrived(&side, 0));

    if (test_rank == first)
        baton_pass();
    side_finish(&side, 1);

    test_barrier();
    if (test_rank != first)
        baton_take();
    side_close(&side);
    if (test_rank == first)
        baton_pass();
}

static void local_calls_of(size_t partition_size)
{
    local_calls_with(0, partition_size);
    local_calls_with(1, partition_size);
}

static void local_calls_never_wait(void)
{
    baton_open();
    side_for_each_size(local_calls_of);
    baton_close();
}

static void ordinary_message_first_of(size_t partition_size)
{
    if (test_rank == 1)
        CHECK_OK(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    struct side side = side_pair(16, partition_size);
    side_start(&side);
    side_mark_all(&side, 1);
    if (test_rank == 0)
        CHECK_OK(MPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
    side_finish(&side, 1);
    side_close(&side);
}

/* MPICH 5231, Open MPI 8044. */
static void receiver_inits_after_an_ordinary_message(void)
{
    side_for_each_size(ordinary_message_first_of);
}

static void self_send_on(MPI_Comm comm, size_t partition_size)
{
    int rank, tag = side_new_tag();
    CHECK_OK(MPI_Comm_rank(comm, &rank));
    struct side send = side_send(6, 6 * partition_size, rank, tag, comm);
    struct side receive = side_recv(3, 6 * partition_size, rank, tag, comm);

    for (int round = 0; round < 4; round++) {
        side_start(&send);
        if (round % 2 == 0)
            side_start(&receive);
        side_mark_all(&send, round);
        if (round % 2 == 1)
            side_start(&receive);
        side_finish(round < 2 ? &send : &receive, round);
        side_finish(round < 2 ? &receive : &send, round);
    }
    side_close(&send);
    side_close(&receive);
}

static void self_send_of(size_t partition_size)
{
    self_send_on(MPI_COMM_WORLD, partition_size);
    self_send_on(MPI_COMM_SELF, partition_size);
}

static void sends_to_oneself(void)
{
    side_for_each_size(self_send_of);
}

/* `peer` is the other process's rank in comm, which is freed straight after init. */
static void round_on_freed_communicator(MPI_Comm comm, int peer)
{
    struct side side = test_rank == 0 ? side_send(PARTITIONS, SIZE, peer, 7, comm)
                                      : side_recv(PARTITIONS, SIZE, peer, 7, comm);
    CHECK_OK(MPI_Comm_free(&comm));

    MPI_Status status;
    side_start(&side);
    side_mark_all(&side, 9);
    CHECK_OK(API(Wait)(&side.request, &status));
    CHECK_PAYLOAD(side.buffer, 0, SIZE, 9);
    if (!side.sends)
        CHECK_EQ(status.MPI_SOURCE, peer);
    run_and_close(&side, 1);
}

static void reordered_communicator(void)
{
    MPI_Comm reversed;
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, 0, -test_rank, &reversed));
    round_on_freed_communicator(reversed, test_rank);
}

static void intercommunicator(void)
{
    MPI_Comm inter;
    CHECK_OK(MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - test_rank, 0, &inter));
    round_on_freed_communicator(inter, 0);
}

/* MPI hands the freed communicator's handle and context to the next one. */
static void a_new_communicator_is_not_the_freed_one(void)
{
    struct side sides[2];
    for (int i = 0; i < 2; i++) {
        MPI_Comm comm;
        CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
        if (i == 1 || test_rank == 0)
            sides[i] = side_open(PARTITIONS, SIZE, 7, comm);
        CHECK_OK(MPI_Comm_free(&comm));
    }
    run_and_close(&sides[1], 1);
    if (test_rank == 0)
        side_close(&sides[0]);
}

/* Open MPI 14155. The free comes before the other rank's init, or after it. */
static void free_unmatched_with(int freeing_rank, bool free_late)
{
    int tag = side_new_tag();
    struct side side;
    if (test_rank == freeing_rank) {
        struct side unmatched = open_on_world(tag);
        if (free_late)
            side_settle();
        side_close(&unmatched);
        side_settle();
        side = open_on_world(tag);
    } else if (free_late) {
        side = open_on_world(tag);
        side_settle();
        side_settle();
    } else {
        side_settle();
        side = open_on_world(tag);
    }
    run_and_close(&side, 1);
}

static void a_new_pair_follows_an_unmatched_free(void)
{
    for (int rank = 0; rank < 2; rank++) {
        free_unmatched_with(rank, false);
        free_unmatched_with(rank, true);
    }
}

static void free_first_of_two_with(int freeing_rank, bool settle)
{
    int tag = side_new_tag();
    struct side first = open_on_world(tag), second = open_on_world(tag);
    if (test_rank == freeing_rank)
        side_close(&first);
    if (settle)
        side_settle();
    run_and_close(&second, 1);
    if (test_rank != freeing_rank) {
        if (!first.sends)
            CHECK_BLANK(first.buffer, 0, SIZE);
        side_close(&first);
    }

    struct side third = open_on_world(tag);
    run_and_close(&third, 1);
}

static void a_freed_init_keeps_its_place(void)
{
    for (int rank = 0; rank < 2; rank++) {
        free_first_of_two_with(rank, false);
        free_first_of_two_with(rank, true);
    }
}

static void two_freed_inits_cancel(void)
{
    int tag = side_new_tag();
    for (int unused = 1; unused <= 20; unused++) {
        for (int i = 0; i < unused; i++) {
            struct side side = open_on_world(tag);
            side_close(&side);
        }
        struct side side = open_on_world(tag);
        run_and_close(&side, 1);
    }
}

/* MPICH 5281, 5504, 6256. The ranks take turns to fall behind. */
static void init_and_free_cycles_on_one_tag(void)
{
    int tag = side_new_tag();
    unsigned char *buffer = test_alloc(PARTITIONS * SIDE_TINY);
    for (int cycle = 0; cycle < 2000; cycle++) {
        if (cycle % 100 == 50 * test_rank)
            test_sleep_us(500);
        struct side side =
            side_over(buffer, PARTITIONS, PARTITIONS * SIDE_TINY, tag, MPI_INFO_NULL);
        for (int round = 0; round < cycle % 3; round++)
            side_round(&side, 2 * cycle + round);
        CHECK_OK(API(Request_free)(&side.request));
    }
    test_free(buffer);
}

/* MPICH 5644. It comes last, because MPI_Finalize is the point. */
static void free_without_start_then_finalize(void)
{
    struct side side = side_pair(PARTITIONS, SIDE_MEDIUM);
    CHECK_BLANK(side.buffer, 0, SIZE);
    side_close(&side);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(init_order_decides),
        TEST_CASE(a_match_is_for_life),
        TEST_CASE(tags_separate_pairs),
        TEST_CASE(communicators_separate_pairs),
        TEST_CASE(sources_separate_pairs),
        TEST_CASE(a_wildcard_receive_sees_nothing),
        TEST_CASE(an_ordinary_send_does_not_match),
        TEST_CASE(local_calls_never_wait),
        TEST_CASE(receiver_inits_after_an_ordinary_message),
        TEST_CASE(sends_to_oneself),
        TEST_CASE(reordered_communicator),
        TEST_CASE(intercommunicator),
        TEST_CASE(a_new_communicator_is_not_the_freed_one),
        TEST_CASE(a_new_pair_follows_an_unmatched_free),
        TEST_CASE(a_freed_init_keeps_its_place),
        TEST_CASE(two_freed_inits_cancel),
        TEST_CASE(init_and_free_cycles_on_one_tag),
        TEST_CASE(free_without_start_then_finalize),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
