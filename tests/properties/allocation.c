/* SPDX-License-Identifier: BSD-3-Clause */
/* On one host, a round in the steady state allocates nothing, on any thread. */
#include "support/baton.h"
#include "support/side.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

/* This program replaces the allocator for every library in the process, and counts its calls. */
static atomic_long allocations;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    allocations++;
    return __libc_realloc(memory, size);
}

void *memalign(size_t alignment, size_t size)
{
    allocations++;
    return __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

enum { PARTITIONS = 4 };

/* Rounds take turns at host and flag calls, at polling, and at the completion call. */
static void run_round(struct side *side, MPIX_Prequest prequest, int round)
{
    bool by_flags = prequest.host && round % 2 == 1;
    CHECK_OK(API(Startall)(1, &side->request));
    for (int i = 0; i < PARTITIONS; i++)
        if (side->sends)
            CHECK_OK(by_flags ? MPIX_Pready(i, prequest) : API(Pready)(i, side->request));
        else if (round % 3 == 0 && by_flags)
            CHECK_OK(MPIX_Parrived_wait(prequest, i));
        else if (round % 3 == 0)
            side_await(side, i, 1);

    MPI_Status status;
    CHECK_OK(round % 5 == 0 ? API(Waitall)(1, &side->request, &status)
                            : API(Wait)(&side->request, &status));
}

static void steady_rounds_with(size_t partition_size, bool with_prequest)
{
    enum { WARM_UP = 30, WINDOWS = 3, ROUNDS = 90 };
    struct side side = side_pair(PARTITIONS, partition_size);
    long before_init = allocations;
    struct side other = side_send(1, 8, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    CHECK_MSG(allocations > before_init + 1, "the library's allocations are not being counted");
    side_close(&other);

    MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
    if (with_prequest)
        CHECK_OK(MPIX_Prequest_create(native_request(side.request), &prequest));
    side_round(&side, 1);
    for (int round = 0; round < WARM_UP; round++)
        run_round(&side, prequest, round);

    /* A ping or UCX's late wire-up may allocate in one window, but a round would in each. */
    int clean_windows = 0;
    for (int window = 0; window < WINDOWS; window++) {
        long before = allocations;
        for (int round = 0; round < ROUNDS; round++)
            run_round(&side, prequest, round);
        clean_windows += allocations == before;
    }
    CHECK(clean_windows > 0);

    /* Neither MPI nor the next set-up may send anything while the peer still counts. */
    baton_pass();
    baton_take();
    CHECK_PAYLOAD(side.buffer, 0, side.size, 1);
    side_close(&side);
}

static void steady_rounds_of(size_t partition_size)
{
    steady_rounds_with(partition_size, false);
    steady_rounds_with(partition_size, true);
}

static void steady_rounds_allocate_nothing(void)
{
    baton_open();
    side_for_each_size(steady_rounds_of);
    baton_close();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(steady_rounds_allocate_nothing)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
