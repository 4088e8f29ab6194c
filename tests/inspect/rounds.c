/* SPDX-License-Identifier: BSD-3-Clause */
/* Rounds for reports.py to find in a trace or a route report. */
#include "support/library.h"
#include "support/side.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { ROUNDS = 3 };

/* Partitions of the send and of the receive, and bytes. */
static const int shapes[][3] = {{4, 4, 4096},    {6, 4, 1200},     {3, 12, 1200000}, {64, 1, 512},
                                {1, 40, 400000}, {200, 200, 1600}, {2, 3, 0}};

enum manner { IN_ORDER, BACKWARDS, BY_FLAGS, AS_RANGE, MANNERS };

static void round_trip(struct side sides[2], const MPIX_Prequest prequests[2], enum manner manner,
                       uint64_t seed)
{
    struct side *send = &sides[0], *receive = &sides[1];
    side_start(receive);
    side_start(send);
    for (int i = 0; i < send->partitions; i++) {
        int partition = manner == BACKWARDS ? send->partitions - 1 - i : i;
        side_fill(send, partition, seed);
        if (manner == BY_FLAGS)
            CHECK_OK(MPIX_Pready(partition, prequests[0]));
        else if (manner != AS_RANGE)
            CHECK_OK(MPIX_Pready(partition, send->request));
    }
    if (manner == AS_RANGE)
        CHECK_OK(MPIX_Pready_range(0, send->partitions - 1, send->request));
    for (int i = 0; manner == BACKWARDS && i < receive->partitions; i++)
        side_await(receive, i, seed);
    side_finish(receive, seed);
    side_finish(send, seed);
}

/* Each rank sends to the next. */
static void run(const int shape[3], enum manner manner, int tag)
{
    int next = (test_rank + 1) % test_size, previous = (test_rank + test_size - 1) % test_size;
    struct side sides[] = {side_send(shape[0], (size_t)shape[2], next, tag, MPI_COMM_WORLD),
                           side_recv(shape[1], (size_t)shape[2], previous, tag, MPI_COMM_WORLD)};
    MPIX_Prequest prequests[2];
    for (int i = 0; manner == BY_FLAGS && i < 2; i++)
        CHECK_OK(MPIX_Prequest_create(sides[i].request, &prequests[i]));
    for (int round = 1; round <= ROUNDS; round++)
        round_trip(sides, prequests, manner, (uint64_t)round);
    side_close(&sides[0]);
    side_close(&sides[1]);
}

static void varied(void)
{
    for (int i = 0; i < TEST_COUNT(shapes) * MANNERS; i++)
        run(shapes[i / MANNERS], i % MANNERS, i);
}

static void single(void)
{
    run(shapes[0], IN_ORDER, 0);
}

static void overflowing(void)
{
    run((const int[]){20000, 20000, 20000}, IN_ORDER, 0);
}

static void left_over(void)
{
    static struct side side;
    side = side_open(2, SIDE_TINY, 0, MPI_COMM_WORLD);
    if (side.sends) {
        side_start(&side);
        side_mark(&side, 1, 1);
    }
}

/* Tags 0 to 2: small, large, and large from MPIX_Alloc_mem. */
static void three_routes(void)
{
    for (int tag = 0; tag < 3; tag++) {
        size_t size = tag ? 5 << 20 : 64;
        unsigned char *buffer = test_alloc_kind(size, tag == 2 ? TEST_ALLOC_MEM : TEST_MALLOC);
        struct side side = side_over(buffer, 4, size, tag, MPI_INFO_NULL);
        side_round(&side, 1);
        side_round(&side, 2);
        side_close(&side);
    }
}

/* With tag 1, the sender has no descriptor left with which to open the receiver's staging. */
static void out_of_reach(void)
{
    struct rlimit usual;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    for (int tag = 0; tag < 2; tag++) {
        struct side side = side_open(4, tag ? 400000 : 64, tag, MPI_COMM_WORLD);
        if (side.sends && tag == 1)
            CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
        side_start(&side);
        if (side.sends)
            CHECK_OK(MPIX_Pbuf_prepare(side.request));
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
        side_mark_all(&side, 1);
        side_finish(&side, 1);
        side_close(&side);
    }
}

/* For a link that reports.py has slowed down. */
static void long_way(int partitions, size_t size)
{
    struct side side = side_open(partitions, size, 0, MPI_COMM_WORLD);
    side_start(&side);
    if (side.sends)
        CHECK_OK(MPIX_Pbuf_prepare(side.request));
    side_mark_all(&side, 1);
    side_finish(&side, 1);
    side_close(&side);
}

static void many_messages(void)
{
    long_way(64, 8 << 20);
}

static void one_long_partition(void)
{
    long_way(1, (100 << 20) + 1);
}

/* Rank 0 ends the job in the second round, as TEST_ENDING says. */
static void aborted(void)
{
    struct side side = side_pair(2, SIDE_TINY);
    side_round(&side, 1);
    side_start(&side);
    if (side.sends)
        side_mark(&side, 1, 2);
    else
        side_await(&side, 1, 2);
    test_barrier();
    const char *ending = getenv("TEST_ENDING");
    CHECK(ending);
    if (side.sends && strcmp(ending, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (side.sends)
        raise(SIGKILL);
    side_finish(&side, 2);
}

/* partix misses MPI_Init, and then runs three times, each with another tag. */
static int restarted(void)
{
    CHECK_OK(UNWRAPPED(PMPI_Init)(NULL, NULL));
    CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
    for (int tag = 1; tag <= 3; tag++) {
        CHECK_OK(MPIX_Init());
        run(shapes[0], IN_ORDER, tag);
        CHECK_OK(MPIX_Finalize());
    }
    return test_end();
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "restarted") == 0)
        return restarted();
    static const struct test_case cases[] = {
        TEST_CASE(varied),        TEST_CASE(single),
        TEST_CASE(overflowing),   TEST_CASE(left_over),
        TEST_CASE(three_routes),  TEST_CASE(out_of_reach),
        TEST_CASE(many_messages), TEST_CASE(one_long_partition),
        TEST_CASE(aborted)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
