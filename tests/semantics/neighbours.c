/* SPDX-License-Identifier: BSD-3-Clause */
/* Cases for four ranks. */
#include "support/side.h"

enum { RANKS = 4, PARTITIONS = 4, ROUNDS = 3 };

static void send_one_buffer_twice(size_t size, int tag)
{
    struct side first = side_send(PARTITIONS, size, 1, tag, MPI_COMM_WORLD), second = first;
    CHECK_OK(API(Psend_init)(first.buffer, PARTITIONS, size / PARTITIONS, MPI_BYTE, 2, tag,
                             MPI_COMM_WORLD, MPI_INFO_NULL, &second.request));
    for (int round = 0; round < ROUNDS; round++) {
        side_start(&first);
        side_start(&second);
        for (int i = 0; i < PARTITIONS; i++) {
            side_mark(&first, i, round);
            CHECK_OK(API(Pready)(i, second.request));
        }
        side_finish(&second, round);
        side_finish(&first, round);
    }
    CHECK_OK(API(Request_free)(&second.request));
    side_close(&first);
}

static void one_buffer_of(size_t partition_size)
{
    int tag = side_new_tag();
    if (test_rank == 0) {
        send_one_buffer_twice(PARTITIONS * partition_size, tag);
    } else if (test_rank < 3) {
        struct side side = side_recv(2, PARTITIONS * partition_size, 0, tag, MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++)
            side_round(&side, round);
        side_close(&side);
    }
}

/* Open MPI 12969. It comes first, so that rank 3 has never used the API. */
static void one_buffer_to_two_neighbours(void)
{
    CHECK_EQ(test_size, RANKS);
    side_for_each_size(one_buffer_of);
}

static uint64_t seed_of(int round, int source, int dest)
{
    return (round * RANKS + source) * RANKS + dest;
}

/* `first_peer` is the world rank of the communicator's peer 0; the others follow it. */
static void exchange_with_all(MPI_Comm comm, int peers, int first_peer, size_t size)
{
    int tag = side_new_tag();
    struct side sends[RANKS], receives[RANKS];
    for (int peer = 0; peer < peers; peer++) {
        sends[peer] = side_send(PARTITIONS, size, peer, tag, comm);
        receives[peers - 1 - peer] = side_recv(2, size, peers - 1 - peer, tag, comm);
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int peer = 0; peer < peers; peer++) {
            side_start(&sends[peer]);
            side_mark_all(&sends[peer], seed_of(round, test_rank, first_peer + peer));
            side_start(&receives[peer]);
        }
        for (int peer = 0; peer < peers; peer++) {
            side_finish(&sends[peer], seed_of(round, test_rank, first_peer + peer));
            side_finish(&receives[peer], seed_of(round, first_peer + peer, test_rank));
        }
    }
    for (int peer = 0; peer < peers; peer++) {
        side_close(&sends[peer]);
        side_close(&receives[peer]);
    }
}

static void all_to_all_of(size_t partition_size)
{
    exchange_with_all(MPI_COMM_WORLD, RANKS, 0, PARTITIONS * partition_size);
}

static void all_to_all_on_one_tag(void)
{
    side_for_each_size(all_to_all_of);
}

static void within_and_between_halves(void)
{
    int own_first = test_rank / 2 * 2, other_first = 2 - own_first;
    MPI_Comm half, inter;
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, own_first, test_rank, &half));
    CHECK_OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, other_first, 0, &inter));
    exchange_with_all(half, 2, own_first, PARTITIONS * SIDE_MEDIUM);
    exchange_with_all(inter, 2, other_first, PARTITIONS * SIDE_MEDIUM);
    CHECK_OK(MPI_Comm_free(&inter));
    CHECK_OK(MPI_Comm_free(&half));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(one_buffer_to_two_neighbours),
        TEST_CASE(all_to_all_on_one_tag),
        TEST_CASE(within_and_between_halves),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
