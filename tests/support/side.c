/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/side.h"

#include <sched.h>

void side_for_each_size(void (*run)(size_t partition_size))
{
    run(SIDE_TINY);
    run(SIDE_MEDIUM);
    run(SIDE_LARGE);
}

int side_new_tag(void)
{
    static int tag = 100;
    return tag++;
}

static struct side init(struct side side, int peer, int tag, MPI_Comm comm, MPI_Info info)
{
    CHECK_EQ(side.size % side.partitions, 0);
    MPI_Count count = side.size / side.partitions;
    if (side.sends)
        CHECK_OK(API(Psend_init)(side.buffer, side.partitions, count, MPI_BYTE, peer, tag, comm,
                                 info, &side.request));
    else
        CHECK_OK(API(Precv_init)(side.buffer, side.partitions, count, MPI_BYTE, peer, tag, comm,
                                 info, &side.request));
    return side;
}

struct side side_send(int partitions, size_t size, int dest, int tag, MPI_Comm comm)
{
    struct side side = {API_REQUEST_NULL, test_alloc(size), size, partitions, true};
    return init(side, dest, tag, comm, MPI_INFO_NULL);
}

struct side side_recv(int partitions, size_t size, int source, int tag, MPI_Comm comm)
{
    struct side side = {API_REQUEST_NULL, test_alloc(size), size, partitions, false};
    return init(side, source, tag, comm, MPI_INFO_NULL);
}

struct side side_over(void *buffer, int partitions, size_t size, int tag, MPI_Info info)
{
    struct side side = {API_REQUEST_NULL, buffer, size, partitions, test_rank == 0};
    return init(side, 1 - test_rank, tag, MPI_COMM_WORLD, info);
}

struct side side_open(int partitions, size_t size, int tag, MPI_Comm comm)
{
    return test_rank == 0 ? side_send(partitions, size, 1, tag, comm)
                          : side_recv(partitions, size, 0, tag, comm);
}

struct side side_pair(int partitions, size_t partition_size)
{
    return side_open(partitions, partitions * partition_size, side_new_tag(), MPI_COMM_WORLD);
}

void side_close(struct side *side)
{
    CHECK_OK(API(Request_free)(&side->request));
    CHECK(side->request == API_REQUEST_NULL);
    test_free(side->buffer);
}

void side_start(struct side *side)
{
    CHECK_OK(API(Start)(&side->request));
}

void side_fill(const struct side *side, int partition, uint64_t seed)
{
    size_t size = side->size / side->partitions;
    test_fill(side->buffer, partition * size, size, seed);
}

void side_verify(const struct side *side, int partition, uint64_t seed)
{
    size_t size = side->size / side->partitions;
    CHECK_PAYLOAD(side->buffer, partition * size, size, seed);
}

void side_mark(const struct side *side, int partition, uint64_t seed)
{
    side_fill(side, partition, seed);
    CHECK_OK(API(Pready)(partition, side->request));
}

void side_mark_all(const struct side *side, uint64_t seed)
{
    for (int i = 0; side->sends && i < side->partitions; i++)
        side_mark(side, i, seed);
}

bool side_arrived(const struct side *side, int partition)
{
    int flag = -1;
    CHECK_OK(API(Parrived)(side->request, partition, &flag));
    CHECK(flag != -1);
    return flag;
}

void side_await(const struct side *side, int partition, uint64_t seed)
{
    while (!side_arrived(side, partition))
        sched_yield();
    side_verify(side, partition, seed);
}

void side_finish(struct side *side, uint64_t seed)
{
    CHECK_OK(API(Wait)(&side->request, MPI_STATUS_IGNORE));
    CHECK(side->request != API_REQUEST_NULL);
    CHECK_PAYLOAD(side->buffer, 0, side->size, seed);
}

void side_round(struct side *side, uint64_t seed)
{
    side_start(side);
    side_mark_all(side, seed);
    side_finish(side, seed);
}

void side_settle(void)
{
    int tag = side_new_tag();
    for (int sender = 0; sender < 2; sender++) {
        struct side side = test_rank == sender
                               ? side_send(1, SIDE_TINY, 1 - test_rank, tag, MPI_COMM_WORLD)
                               : side_recv(1, SIDE_TINY, 1 - test_rank, tag, MPI_COMM_WORLD);
        side_round(&side, tag);
        side_close(&side);
        test_sleep_us(1000);
    }
}
