/* SPDX-License-Identifier: BSD-3-Clause */
/* How much memory requests take. */
#include "properties/process.h"
#include "support/side.h"

#include <malloc.h>
#include <stdio.h>

/* Shared pages count by this rank's share, so that each is counted once over both ranks. */
static long memory_in_use(void)
{
    test_barrier();
    struct mallinfo2 heap = mallinfo2();
    long bytes = (long)(heap.uordblks + heap.hblkhd) + process_memory("Pss_Shmem");
    test_barrier();
    return bytes;
}

static void rounds_of_all(struct side sides[], int count)
{
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < count; i++) {
            side_start(&sides[i]);
            if (sides[i].sends)
                CHECK_OK(MPIX_Pready_range(0, sides[i].partitions - 1, sides[i].request));
        }
        for (int i = 0; i < count; i++)
            CHECK_OK(MPIX_Wait(&sides[i].request, MPI_STATUS_IGNORE));
    }
}

static void free_all(struct side sides[], int count)
{
    for (int i = 0; i < count; i++)
        CHECK_OK(MPIX_Request_free(&sides[i].request));
}

static void a_small_idle_request_takes_under_2_kib(void)
{
    enum { REQUESTS = 4000, SIZE = 64 };
    static struct side sides[REQUESTS];
    unsigned char *buffer = test_alloc(REQUESTS * SIZE);
    if (test_rank == 0)
        test_fill(buffer, 0, REQUESTS * SIZE, 1);
    side_settle();

    long before = memory_in_use();
    for (int i = 0; i < REQUESTS; i++) {
        sides[i] = side_over(buffer + i * SIZE, 4, SIZE, side_new_tag(), MPI_INFO_NULL);
        rounds_of_all(&sides[i], 1);
    }
    long each = (memory_in_use() - before) / REQUESTS;
    printf("rank %d: %ld bytes for each request\n", test_rank, each);
    CHECK(each > 0 && each < 2048);
    CHECK_PAYLOAD(buffer, 0, REQUESTS * SIZE, 1);
    free_all(sides, REQUESTS);
    test_free(buffer);
}

static long left_by_each_cycle(void)
{
    enum { CYCLES = 2000, SIZE = 4096 };
    unsigned char *buffer = test_alloc(SIZE);
    long before = 0;
    for (int cycle = -100; cycle < CYCLES; cycle++) {
        if (cycle == 0)
            before = memory_in_use();
        struct side side = side_over(buffer, 4, SIZE, side_new_tag(), MPI_INFO_NULL);
        MPIX_Prequest prequest;
        if (cycle % 2 == 0)
            CHECK_OK(MPIX_Prequest_create(side.request, &prequest));
        if (cycle % 3 != 0)
            rounds_of_all(&side, 1);
        free_all(&side, 1);
    }
    side_settle();
    /* Over both ranks, since a page's share moves between them as one maps or unmaps it. */
    long growth = memory_in_use() - before;
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD));
    test_free(buffer);
    return growth / CYCLES;
}

/* A pool of UCX's may grow in one stretch, and a leak does in both. */
static void freed_requests_leave_nothing(void)
{
    long each = left_by_each_cycle();
    if (each >= 64)
        each = left_by_each_cycle();
    CHECK_MSG(each < 64, "each cycle left %ld bytes", each);
}

/* 192 MiB are in flight at once, and a container has 64 MiB of shared memory. */
static void staging_is_bounded(void)
{
    enum { REQUESTS = 96, SIZE = 2 << 20, LIMIT = 32 << 20 };
    struct side sides[REQUESTS];
    unsigned char *buffer = test_alloc(test_rank == 0 ? SIZE : REQUESTS * SIZE);
    if (test_rank == 0)
        test_fill(buffer, 0, SIZE, 1);

    long before = memory_in_use();
    for (int i = 0; i < REQUESTS; i++)
        sides[i] = side_over(buffer + test_rank * i * SIZE, 8, SIZE, side_new_tag(), MPI_INFO_NULL);
    rounds_of_all(sides, REQUESTS);
    long growth = memory_in_use() - before;
    printf("rank %d: %ld KiB for %d large requests\n", test_rank, growth / 1024, REQUESTS);
    CHECK(growth < LIMIT);

    for (int i = 0; i < REQUESTS; i++)
        CHECK_PAYLOAD(sides[i].buffer, 0, SIZE, 1);
    free_all(sides, REQUESTS);
    test_free(buffer);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(a_small_idle_request_takes_under_2_kib),
        TEST_CASE(freed_requests_leave_nothing),
        TEST_CASE(staging_is_bounded),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
