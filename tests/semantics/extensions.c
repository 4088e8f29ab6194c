/* SPDX-License-Identifier: BSD-3-Clause */
/* The host calls that the standard lacks. */
#include "semantics/overloads.h"

#include <string.h>

enum { PARTITIONS = 70 };

static int next_arrival(const struct side *side)
{
    int partition = -1;
    for (int flag = 0; !flag; sched_yield())
        CHECK_OK(MPIX_Parrived_any(native_request(side->request), &partition, &flag));
    return partition;
}

static void check_nothing_new(const struct side *side)
{
    int partition, flag = 1;
    CHECK_OK(MPIX_Parrived_any(native_request(side->request), &partition, &flag));
    CHECK(!flag);
}

static void collect_round(const struct side *side, int lone, int round)
{
    bool reported[PARTITIONS] = {false};
    for (int i = 0; i < PARTITIONS; i++) {
        int partition = next_arrival(side);
        CHECK(partition >= 0 && partition < PARTITIONS && !reported[partition]);
        reported[partition] = true;
        side_verify(side, partition, round);
        if (i == 0) {
            CHECK_EQ(partition, lone);
            check_nothing_new(side);
            test_barrier();
        }
    }
    CHECK_EQ(next_arrival(side), MPI_UNDEFINED);
}

/* Two send partitions make one receive partition. */
static void any_arrivals_of(size_t partition_size)
{
    struct side side = side_open(test_rank == 0 ? 2 * PARTITIONS : PARTITIONS,
                                 PARTITIONS * (partition_size / 4), side_new_tag(), MPI_COMM_WORLD);
    for (int round = 0; round < 3; round++) {
        int lone = 68 - 30 * round;
        side_start(&side);
        if (side.sends) {
            side_mark(&side, 0, round);
            side_mark(&side, 2 * lone + 1, round);
            side_mark(&side, 2 * lone, round);
            test_barrier();
            for (int i = 2 * PARTITIONS - 1; i > 0; i--)
                if (i / 2 != lone)
                    side_mark(&side, i, round);
        } else {
            /* Parrived does not use up the report. */
            if (round == 1)
                side_await(&side, lone, round);
            collect_round(&side, lone, round);
        }
        side_finish(&side, round);
        if (!side.sends)
            CHECK_EQ(next_arrival(&side), MPI_UNDEFINED);
    }
    side_close(&side);
}

static void parrived_any_reports_each_partition_once(void)
{
    side_for_each_size(any_arrivals_of);

    const struct side null = {.request = API_REQUEST_NULL};
    CHECK_EQ(next_arrival(&null), MPI_UNDEFINED);
}

/* A synchronous send precedes the receiver's last Start, so a prepared sender must have had it. */
static void prepare_with(int count, size_t partition_size)
{
    struct side sides[2];
    MPIX_Request requests[2];
    for (int i = 0; i < count; i++) {
        sides[i] = side_pair(4, partition_size);
        requests[i] = native_request(sides[i].request);
    }

    for (int round = 0; round < 3; round++) {
        int announced = -1;
        MPI_Request announcement = MPI_REQUEST_NULL;
        if (test_rank == 0)
            CHECK_OK(MPI_Irecv(&announced, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &announcement));
        for (int i = 0; i < count; i++) {
            if (test_rank == 1 && i == count - 1) {
                test_sleep_us(2000);
                CHECK_OK(MPI_Ssend(&round, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
            }
            side_start(&sides[i]);
        }
        CHECK_OK(count == 1 ? MPIX_Pbuf_prepare(requests[0])
                            : MPIX_Pbuf_prepareall(count, requests));

        int done;
        CHECK_OK(MPI_Test(&announcement, &done, MPI_STATUS_IGNORE));
        CHECK(done);
        for (int i = 0; i < count; i++)
            side_mark_all(&sides[i], 2 * round + i);
        for (int i = 0; i < count; i++)
            side_finish(&sides[i], 2 * round + i);
    }
    for (int i = 0; i < count; i++)
        side_close(&sides[i]);
}

static void prepare_of(size_t partition_size)
{
    prepare_with(1, partition_size);
    prepare_with(2, partition_size);
}

static void pbuf_prepare_waits_for_the_receivers_start(void)
{
    side_for_each_size(prepare_of);
}

/* Both ranks list their send first, which hangs if the requests are prepared one by one. */
static void pbuf_prepareall_in_both_directions(void)
{
    int tag = side_new_tag();
    struct side sides[] = {side_send(2, 64, 1 - test_rank, tag, MPI_COMM_WORLD),
                           side_recv(2, 64, 1 - test_rank, tag, MPI_COMM_WORLD),
                           side_send(2, 64, MPI_PROC_NULL, tag, MPI_COMM_WORLD)};
    MPIX_Request requests[3];
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 3; i++) {
            side_start(&sides[i]);
            requests[i] = native_request(sides[i].request);
        }
        if (round != 1)
            CHECK_OK(MPIX_Pbuf_prepareall(3, requests));
        for (int i = 0; i < 3; i++)
            side_mark_all(&sides[i], round);
        for (int i = 0; i < 3; i++)
            side_finish(&sides[i], round);
    }
    for (int i = 0; i < 3; i++)
        side_close(&sides[i]);
}

/* A sender is prepared by the receiver's Start, also if that rank is busy preparing its own send.
 */
static void crossed_prepares_of(size_t partition_size)
{
    int tag = side_new_tag();
    struct side send = side_send(2, 2 * partition_size, 1 - test_rank, tag, MPI_COMM_WORLD);
    struct side receive = side_recv(2, 2 * partition_size, 1 - test_rank, tag, MPI_COMM_WORLD);
    for (int round = 0; round < 4; round++) {
        side_start(&send);
        side_start(&receive);
        CHECK_OK(MPIX_Pbuf_prepare(native_request(send.request)));
        CHECK_OK(MPIX_Pbuf_prepare(native_request(receive.request)));
        side_mark_all(&send, round);
        side_finish(&send, round);
        side_finish(&receive, round);
    }
    side_close(&send);
    side_close(&receive);
}

static void both_ranks_prepare_their_send_first(void)
{
    side_for_each_size(crossed_prepares_of);
}

static void is_active_follows_the_round(void)
{
    struct side side = side_pair(1, SIDE_TINY);
    MPIX_Request request = native_request(side.request);
    CHECK(!partix_request_is_active(request));
    side_start(&side);
    side_mark_all(&side, 1);
    if (!side.sends)
        side_await(&side, 0, 1);
    CHECK(partix_request_is_active(request));
    side_finish(&side, 1);
    CHECK(!partix_request_is_active(request));
    side_close(&side);
}

static void misuse_is_refused(void)
{
    MPI_Comm comm;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    struct side side = side_open(2, 64, 0, comm);
    MPIX_Request request = native_request(side.request);

    int partition, flag;
    CHECK_ERROR(MPIX_Pbuf_prepare(request), MPI_ERR_REQUEST, "Pbuf_prepare");
    side_start(&side);
    if (side.sends)
        CHECK_ERROR(MPIX_Parrived_any(request, &partition, &flag), MPI_ERR_REQUEST, "Parrived_any");
    side_mark_all(&side, 1);
    side_finish(&side, 1);
    side_close(&side);

    /* Nor does Pbuf_prepare wait for a pair that has failed. */
    side = side_open(2, test_rank == 0 ? 64 : 66, 0, comm);
    API(Start)(&side.request);
    MPIX_Pbuf_prepare(native_request(side.request));
    CHECK_ERROR(API(Wait)(&side.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "66");
    side_close(&side);
    CHECK_OK(MPI_Comm_free(&comm));
}

static void allocated_memory_is_ordinary(void)
{
    static const size_t sizes[] = {1, 4096, 65536, 3000001};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        unsigned char *memory;
        CHECK_OK(MPIX_Alloc_mem(sizes[i], MPI_INFO_NULL, &memory));
        CHECK_EQ((uintptr_t)memory % 16, 0);
        test_fill(memory, 0, sizes[i], test_rank);
        CHECK_OK(MPI_Bcast(memory, sizes[i], MPI_BYTE, 1, MPI_COMM_WORLD));
        CHECK_PAYLOAD(memory, 0, sizes[i], 1);
        CHECK_OK(MPIX_Free_mem(memory));

        CHECK_OK(MPI_Alloc_mem(sizes[i], MPI_INFO_NULL, &memory));
        memset(memory, 0, sizes[i]);
        CHECK_OK(MPIX_Free_mem(memory));
    }
}

/* A peer that kept the old block mapped would copy to or from the wrong pages. */
static void allocated_memory_is_replaced_between_pairs(void)
{
    for (int life = 0; life < 8; life++) {
        size_t size = (size_t)(1 + (life + test_rank) % 3) << 18;
        unsigned char *buffer = test_alloc_kind(size, TEST_ALLOC_MEM);
        struct side side = side_over(buffer, 4, 1 << 18, side_new_tag(), MPI_INFO_NULL);
        side_round(&side, life);
        side_close(&side);
    }
}

static void init_and_finalize_are_idle_once_mpi_init_was_seen(void)
{
    struct side side = side_pair(2, SIDE_TINY);
    if (test_rank == 0) {
        CHECK_OK(MPIX_Init());
        CHECK_OK(MPIX_Finalize());
    }
    side_round(&side, 1);
    side_close(&side);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(round_through_each_handle),
        TEST_CASE(parrived_any_reports_each_partition_once),
        TEST_CASE(pbuf_prepare_waits_for_the_receivers_start),
        TEST_CASE(pbuf_prepareall_in_both_directions),
        TEST_CASE(both_ranks_prepare_their_send_first),
        TEST_CASE(is_active_follows_the_round),
        TEST_CASE(misuse_is_refused),
        TEST_CASE(allocated_memory_is_ordinary),
        TEST_CASE(allocated_memory_is_replaced_between_pairs),
        TEST_CASE(init_and_finalize_are_idle_once_mpi_init_was_seen),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
