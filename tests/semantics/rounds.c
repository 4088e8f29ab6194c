/* SPDX-License-Identifier: BSD-3-Clause */
/* What a round moves, when partitions arrive, and when the buffers are the library's. */
#include "support/side.h"

#include <stdlib.h>
#include <string.h>

static struct side open_unequal(int send_partitions, int receive_partitions, size_t size)
{
    return side_open(test_rank == 0 ? send_partitions : receive_partitions, size, side_new_tag(),
                     MPI_COMM_WORLD);
}

static void arrivals_with(int send_partitions, int receive_partitions, size_t size)
{
    struct side side = open_unequal(send_partitions, receive_partitions, size);
    for (int round = 0; round < 3; round++) {
        side_start(&side);
        for (int step = 0; step < side.partitions; step++) {
            /* In order, in reverse, and scattered by a prime that divides no count used here. */
            const int order[] = {step, side.partitions - 1 - step, step * 7919 % side.partitions};
            if (side.sends)
                side_mark(&side, order[round], round);
            else
                side_await(&side, order[(round + 1) % 3], round);
        }
        side_finish(&side, round);
    }
    side_close(&side);
}

/* MPIPCL 4 and 7. */
static void partition_counts_may_differ(void)
{
    static const int counts[][2] = {{1, 1},   {10, 20}, {20, 10},    {33, 17},   {17, 33},
                                    {1, 100}, {100, 1}, {4096, 512}, {512, 4096}};
    for (int i = 0; i < TEST_COUNT(counts); i++) {
        int sends = counts[i][0], receives = counts[i][1];
        size_t unit = sends * receives > 4096 ? 4096 : sends * receives;
        arrivals_with(sends, receives, unit);
        arrivals_with(sends, receives, unit * (40000 / unit));
        arrivals_with(sends, receives, unit * (1500000 / unit));
    }
}

static void partial_cover_of(size_t partition_size)
{
    struct side side = open_unequal(18, 5, 90 * (partition_size / 5));
    for (int round = 0; round < 3; round++) {
        side_start(&side);
        for (int i = 7; side.sends && i <= 10; i++)
            side_mark(&side, i, round);
        if (!side.sends)
            side_await(&side, 2, round);
        side_settle();
        for (int i = 0; !side.sends && i < 5; i++)
            CHECK_EQ(side_arrived(&side, i), i == 2);
        test_barrier();

        for (int i = 0; side.sends && i < 18; i++)
            if (i < 7 || i > 10)
                side_mark(&side, i, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

/* MPICH 6314. */
static void only_covered_partitions_arrive(void)
{
    side_for_each_size(partial_cover_of);
}

static void ranges_and_lists_of(size_t partition_size)
{
    struct side side = side_pair(10, partition_size);
    int list[] = {9, 0, 5, 1};
    for (int round = 0; round < 2; round++) {
        side_start(&side);
        if (side.sends) {
            test_fill(side.buffer, 0, side.size, round);
            CHECK_OK(API(Pready_range)(2, 4, side.request));
            CHECK_OK(API(Pready_list)(0, list, side.request));
            CHECK_OK(API(Pready_list)(TEST_COUNT(list), list, side.request));
            CHECK_OK(API(Pready_range)(8, 8, side.request));
        } else {
            for (int i = 0; i < 10; i++)
                if (i != 6 && i != 7)
                    side_await(&side, i, round);
            CHECK(!side_arrived(&side, 6) && !side_arrived(&side, 7));
        }
        test_barrier();
        if (side.sends)
            CHECK_OK(API(Pready_range)(6, 7, side.request));
        side_finish(&side, round);
    }
    side_close(&side);
}

static void ranges_and_lists(void)
{
    side_for_each_size(ranges_and_lists_of);
}

static void check_incomplete(struct side *side)
{
    int flag = 1;
    CHECK_OK(API(Request_get_status)(side->request, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag);
    flag = 1;
    CHECK_OK(API(Test)(&side->request, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag);
}

static void fresh_round_of(size_t partition_size)
{
    struct side side = side_pair(2, partition_size);
    for (int round = 0; round < 4; round++) {
        side_start(&side);
        check_incomplete(&side);
        if (!side.sends)
            CHECK(!side_arrived(&side, 0) && !side_arrived(&side, 1));
        test_barrier();

        if (side.sends)
            side_mark(&side, round % 2, round);
        else
            side_await(&side, round % 2, round);
        check_incomplete(&side);
        test_barrier();

        if (side.sends)
            side_mark(&side, 1 - round % 2, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

/* Open MPI 12328. */
static void a_round_inherits_nothing(void)
{
    side_for_each_size(fresh_round_of);
}

/* MPICH 5412. */
static void empty_partitions_and_null_buffers(void)
{
    struct side side = side_over(NULL, 3, 0, side_new_tag(), MPI_INFO_NULL);
    for (int round = 0; round < 3; round++) {
        side_start(&side);
        if (side.sends)
            side_mark(&side, round, 0);
        else
            side_await(&side, round, 0);
        side_settle();
        for (int i = 0; !side.sends && i < 3; i++)
            CHECK_EQ(side_arrived(&side, i), i == round);
        check_incomplete(&side);
        test_barrier();

        for (int i = 0; side.sends && i < 3; i++)
            if (i != round)
                side_mark(&side, i, 0);
        side_finish(&side, 0);
    }
    CHECK_OK(API(Request_free)(&side.request));
}

static void empty_messages_with_unequal_counts(void)
{
    arrivals_with(3, 5, 0);
    arrivals_with(5, 3, 0);
    arrivals_with(1, 4, 0);
}

static void no_early_write_of(size_t partition_size)
{
    struct side side = side_pair(4, partition_size);
    for (int round = 0; round < 3; round++) {
        if (side.sends) {
            side_start(&side);
            side_mark_all(&side, round);
        } else {
            memset(side.buffer, TEST_BLANK, side.size);
        }
        side_settle();
        if (!side.sends) {
            CHECK_BLANK(side.buffer, 0, side.size);
            side_start(&side);
        }
        side_finish(&side, round);
    }
    side_close(&side);
}

static void receive_buffer_is_not_written_before_start(void)
{
    side_for_each_size(no_early_write_of);
}

static void no_late_read_of(size_t partition_size)
{
    struct side side = side_pair(4, partition_size);
    for (int round = 0; round < 6; round++) {
        if (!side.sends && round % 2 == 1)
            test_sleep_us(2000);
        side_start(&side);
        if (!side.sends && round % 2 == 0)
            test_sleep_us(2000);
        side_mark_all(&side, round);
        side_finish(&side, round);
        memset(side.buffer, 0, side.size);
    }
    /* The sender may be gone, request and buffer, before the receiver starts its last round. */
    side_close(&side);
}

static void send_buffer_is_not_read_after_completion(void)
{
    side_for_each_size(no_late_read_of);
}

static void overwrite_arrived_of(size_t partition_size)
{
    struct side side = open_unequal(2, 4, 4 * partition_size);
    for (int round = 0; round < 3; round++) {
        side_start(&side);
        if (side.sends) {
            side_mark(&side, 0, round);
        } else {
            side_await(&side, 1, round);
            memset(side.buffer + partition_size, TEST_BLANK, partition_size);
            CHECK(side_arrived(&side, 1));
        }
        test_barrier();
        if (side.sends)
            side_mark(&side, 1, round);
        CHECK_OK(API(Wait)(&side.request, MPI_STATUS_IGNORE));
        if (!side.sends) {
            CHECK_BLANK(side.buffer, partition_size, partition_size);
            side_verify(&side, 0, round);
            CHECK_PAYLOAD(side.buffer, 2 * partition_size, 2 * partition_size, round);
        }
    }
    side_close(&side);
}

static void an_arrived_partition_is_the_receivers(void)
{
    side_for_each_size(overwrite_arrived_of);
}

/* Each element is two runs of `run` ints with one int between them, and two ints after. */
struct gaps {
    int run;
    int elements;
};

/* Which int of the message is at this index of the buffer, or -1 in a gap. */
static int message_index(struct gaps gaps, int index)
{
    int extent = 2 * gaps.run + 3, offset = index % extent;
    if (offset == gaps.run || offset > 2 * gaps.run)
        return -1;
    return index / extent * 2 * gaps.run + offset - (offset > gaps.run);
}

static api_request init_with_gaps(int *buffer, struct gaps gaps, bool strided)
{
    MPI_Datatype vector, type;
    CHECK_OK(MPI_Type_vector(2, gaps.run, gaps.run + 1, MPI_INT, &vector));
    CHECK_OK(MPI_Type_create_resized(vector, 0, (2 * gaps.run + 3) * sizeof(int), &type));
    CHECK_OK(MPI_Type_commit(&type));

    api_request request;
    int tag = side_new_tag(), partitions = strided ? 4 : 6;
    int count = gaps.elements * (strided ? 1 : 2 * gaps.run) / partitions;
    if (test_rank == 0)
        CHECK_OK(API(Psend_init)(buffer, partitions, count, strided ? type : MPI_INT, 1, tag,
                                 MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    else
        CHECK_OK(API(Precv_init)(buffer, partitions, count, strided ? type : MPI_INT, 0, tag,
                                 MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    CHECK_OK(MPI_Type_free(&type));
    CHECK_OK(MPI_Type_free(&vector));
    return request;
}

static void gaps_with(struct gaps gaps, bool strided)
{
    int length = gaps.elements * (2 * gaps.run + (strided ? 3 : 0));
    int *buffer = (int *)test_alloc(length * sizeof(int));
    api_request request = init_with_gaps(buffer, gaps, strided);

    for (int round = 0; round < 3; round++) {
        CHECK_OK(API(Start)(&request));
        if (test_rank == 0) {
            for (int i = 0; i < length; i++)
                buffer[i] = 3 * (strided ? message_index(gaps, i) : i) + round;
            CHECK_OK(API(Pready_range)(0, strided ? 3 : 5, request));
        }
        CHECK_OK(API(Wait)(&request, MPI_STATUS_IGNORE));
        for (int i = 0; test_rank == 1 && i < length; i++) {
            int index = strided ? message_index(gaps, i) : i;
            if (index < 0)
                CHECK_BLANK(buffer, i * sizeof(int), sizeof(int));
            else
                CHECK_EQ(buffer[i], 3 * index + round);
        }
    }
    CHECK_OK(API(Request_free)(&request));
    test_free(buffer);
}

/* A resized vector, freed straight after init, against plain ints and against itself. */
static void datatypes_may_differ_and_gaps_stay(void)
{
    static const struct gaps shapes[] = {{1, 12}, {3, 12000}, {5000, 24}};
    for (int i = 0; i < TEST_COUNT(shapes); i++) {
        gaps_with(shapes[i], test_rank == 0);
        gaps_with(shapes[i], test_rank == 1);
        gaps_with(shapes[i], true);
    }
}

/* Every kind against every kind, at odd addresses. */
static void any_host_memory(void)
{
    enum { SIZE = 4 * 50001 };
    static unsigned char in_data[SIZE + 1];
    unsigned char on_stack[SIZE + 1];
    unsigned char *kinds[] = {in_data, on_stack, test_alloc_kind(SIZE + 1, TEST_MALLOC),
                              test_alloc_kind(SIZE + 1, TEST_ALLOC_MEM)};

    for (int pair = 0; pair < 16; pair++) {
        unsigned char *buffer = kinds[test_rank == 0 ? pair / 4 : pair % 4] + 1;
        struct side side = side_over(buffer, 4, SIZE, side_new_tag(), MPI_INFO_NULL);
        side_round(&side, 2 * pair);
        side_round(&side, 2 * pair + 1);
        CHECK_OK(API(Request_free)(&side.request));
    }
    test_free(kinds[2]);
    test_free(kinds[3]);
}

static void quick_rounds_with(int partitions, size_t partition_size, int rounds)
{
    struct side side = side_pair(partitions, partition_size);
    for (int round = 0; round < rounds; round++) {
        if (round % 200 == 100 * test_rank)
            test_sleep_us(500);
        side_start(&side);
        side_mark_all(&side, round);
        if (!side.sends && round % 3 == 0)
            side_await(&side, round % partitions, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

/* MPICH 5281, 5504, 6256. The ranks take turns to fall behind. */
static void thousands_of_quick_rounds(void)
{
    quick_rounds_with(1, SIDE_TINY, 3000);
    quick_rounds_with(16, 64, 2000);
    quick_rounds_with(4, 20000, 300);
}

static void no_limit_on_partitions(void)
{
    struct side side = open_unequal(1 << 18, 1 << 17, 1 << 19);
    for (int round = 0; round < 2; round++) {
        side_start(&side);
        side_mark_all(&side, round);
        if (!side.sends)
            side_await(&side, side.partitions - 1, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

/* More than Linux has System V segments, all active at once. */
static void no_limit_on_requests(void)
{
    enum { REQUESTS = 5000, SIZE = 64 };
    unsigned char *buffer = test_alloc(REQUESTS * SIZE);
    struct side *sides = calloc(REQUESTS, sizeof(*sides));
    CHECK(sides);
    int tag = side_new_tag();
    for (int i = 0; i < REQUESTS; i++)
        sides[i] = side_over(buffer + i * SIZE, 2, SIZE, tag, MPI_INFO_NULL);

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < REQUESTS; i++) {
            side_start(&sides[i]);
            side_mark_all(&sides[i], 2 * i + round);
        }
        for (int i = REQUESTS - 1; i >= 0; i--)
            side_finish(&sides[i], 2 * i + round);
    }
    for (int i = 0; i < REQUESTS; i++)
        CHECK_OK(API(Request_free)(&sides[i].request));
    free(sides);
    test_free(buffer);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(partition_counts_may_differ),
        TEST_CASE(only_covered_partitions_arrive),
        TEST_CASE(ranges_and_lists),
        TEST_CASE(a_round_inherits_nothing),
        TEST_CASE(empty_partitions_and_null_buffers),
        TEST_CASE(empty_messages_with_unequal_counts),
        TEST_CASE(receive_buffer_is_not_written_before_start),
        TEST_CASE(send_buffer_is_not_read_after_completion),
        TEST_CASE(an_arrived_partition_is_the_receivers),
        TEST_CASE(datatypes_may_differ_and_gaps_stay),
        TEST_CASE(any_host_memory),
        TEST_CASE(thousands_of_quick_rounds),
        TEST_CASE(no_limit_on_partitions),
        TEST_CASE(no_limit_on_requests),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
