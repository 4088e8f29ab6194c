/* SPDX-License-Identifier: BSD-3-Clause */
/* The Wait and Test calls, their statuses, and null and inactive requests. */
#include "support/side.h"

#include <sched.h>
#include <string.h>

static MPI_Status stale_status(void)
{
    MPI_Status status;
    memset(&status, 0x11, sizeof(status));
    return status;
}

static void check_status(const MPI_Status *status, int source, int tag, size_t size)
{
    int count, cancelled;
    CHECK_EQ(status->MPI_SOURCE, source);
    CHECK_EQ(status->MPI_TAG, tag);
    CHECK_OK(MPI_Get_count(status, MPI_BYTE, &count));
    CHECK_EQ(count, size);
    CHECK_OK(MPI_Test_cancelled(status, &cancelled));
    CHECK(!cancelled);
}

static void check_empty(const MPI_Status *status)
{
    check_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}

static void check_completes_at_once(api_request request)
{
    api_request handle = request;
    MPI_Status status = stale_status();
    CHECK_OK(API(Wait)(&handle, &status));
    check_empty(&status);

    int flag = 0;
    status = stale_status();
    CHECK_OK(API(Test)(&handle, &flag, &status));
    CHECK(flag);
    check_empty(&status);

    flag = 0;
    CHECK_OK(API(Request_get_status)(handle, &flag, MPI_STATUS_IGNORE));
    CHECK(flag);
    CHECK(handle == request);
}

/* Open MPI 14003. */
static void null_and_inactive_requests(void)
{
    int flag = 0;
    CHECK_OK(API(Parrived)(API_REQUEST_NULL, 0, &flag));
    CHECK(flag);
    check_completes_at_once(API_REQUEST_NULL);

    struct side side = side_pair(2, SIDE_TINY);
    for (int round = 0; round < 2; round++) {
        if (!side.sends)
            CHECK(side_arrived(&side, 0) && side_arrived(&side, 1));
        check_completes_at_once(side.request);
        side_round(&side, round);
    }
    side_close(&side);
}

/* A status that is not empty shows that the request was still active. */
static void only_wait_and_test_complete(void)
{
    int tag = side_new_tag();
    struct side side = side_open(test_rank == 0 ? 4 : 3, 1200, tag, MPI_COMM_WORLD);
    for (int round = 0; round < 4; round++) {
        side_start(&side);
        side_mark_all(&side, round);
        for (int i = 0; !side.sends && i < side.partitions; i++)
            side_await(&side, i, round);

        MPI_Status peeked = stale_status(), status = stale_status();
        for (int flag = 0; !flag; sched_yield())
            CHECK_OK(API(Request_get_status)(side.request, &flag, &peeked));
        int flag = 1;
        if (round % 2 == 0)
            CHECK_OK(API(Wait)(&side.request, &status));
        else
            CHECK_OK(API(Test)(&side.request, &flag, &status));
        CHECK(flag);
        CHECK_EQ(status.MPI_ERROR, MPI_SUCCESS);

        if (!side.sends) {
            int ints;
            check_status(&peeked, 0, tag, 1200);
            check_status(&status, 0, tag, 1200);
            CHECK_OK(MPI_Get_count(&status, MPI_INT, &ints));
            CHECK_EQ(ints, 300);
        }
        check_completes_at_once(side.request);
    }
    side_close(&side);
}

/* Open MPI 14155. */
static void rounds_with_proc_null(void)
{
    struct side send = side_send(4, 64, MPI_PROC_NULL, 1, MPI_COMM_WORLD);
    struct side receive = side_recv(2, 64, MPI_PROC_NULL, 1, MPI_COMM_WORLD);
    for (int round = 0; round < 3; round++) {
        side_start(&send);
        side_mark_all(&send, round);
        CHECK_OK(API(Pready)(0, send.request));
        side_finish(&send, round);

        MPI_Status status = stale_status();
        side_start(&receive);
        CHECK(side_arrived(&receive, 1));
        CHECK_OK(API(Wait)(&receive.request, &status));
        check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        CHECK_BLANK(receive.buffer, 0, 64);
    }
    side_close(&send);
    side_close(&receive);
}

/* Three pairs, and after them an inactive and a null request. */
enum { ACTIVE = 3, INACTIVE = ACTIVE, SLOTS = ACTIVE + 2 };

struct set {
    struct side sides[ACTIVE + 1];
    int tags[ACTIVE + 1];
    api_request requests[SLOTS];
};

static struct set start_set(void)
{
    static const size_t sizes[] = {SIDE_TINY, SIDE_MEDIUM, SIDE_LARGE, SIDE_TINY};
    struct set set;
    for (int i = 0; i <= INACTIVE; i++) {
        set.tags[i] = side_new_tag();
        set.sides[i] = side_open(2, 2 * sizes[i], set.tags[i], MPI_COMM_WORLD);
        set.requests[i] = set.sides[i].request;
    }
    set.requests[SLOTS - 1] = API_REQUEST_NULL;
    CHECK_OK(API(Startall)(ACTIVE, set.requests));
    return set;
}

static void check_member(const struct set *set, int index, const MPI_Status *status)
{
    const struct side *side = &set->sides[index];
    CHECK(set->requests[index] == side->request);
    CHECK_PAYLOAD(side->buffer, 0, side->size, index);
    if (!side->sends)
        check_status(status, 0, set->tags[index], side->size);
}

static void close_set(struct set *set)
{
    for (int i = 0; i <= INACTIVE; i++)
        side_close(&set->sides[i]);
}

static void complete_all(bool blocking)
{
    struct set set = start_set();
    side_mark_all(&set.sides[0], 0);
    side_mark_all(&set.sides[2], 2);
    side_settle();

    /* A false Testall completes none, so that the statuses below are still full. */
    MPI_Status statuses[SLOTS];
    int flag;
    CHECK_OK(API(Testall)(SLOTS, set.requests, &flag, statuses));
    CHECK(!flag);
    test_barrier();

    side_mark_all(&set.sides[1], 1);
    if (blocking)
        CHECK_OK(API(Waitall)(SLOTS, set.requests, statuses));
    for (; !blocking && !flag; sched_yield())
        CHECK_OK(API(Testall)(SLOTS, set.requests, &flag, statuses));
    for (int i = 0; i < SLOTS; i++)
        if (i < ACTIVE)
            check_member(&set, i, &statuses[i]);
        else
            check_empty(&statuses[i]);
    close_set(&set);
}

static void all_forms(void)
{
    complete_all(true);
    complete_all(false);
}

static int complete_any(struct set *set, bool blocking, MPI_Status *status)
{
    int index = -1;
    if (blocking)
        CHECK_OK(API(Waitany)(SLOTS, set->requests, &index, status));
    for (int flag = blocking; !flag; sched_yield())
        CHECK_OK(API(Testany)(SLOTS, set->requests, &index, &flag, status));
    return index;
}

static void any_forms(void)
{
    static const int order[] = {1, 2, 0};
    for (int blocking = 0; blocking < 2; blocking++) {
        struct set set = start_set();
        MPI_Status status;
        for (int step = 0; step < ACTIVE; step++) {
            int index, flag;
            CHECK_OK(API(Testany)(SLOTS, set.requests, &index, &flag, &status));
            CHECK(!flag);
            CHECK_EQ(index, MPI_UNDEFINED);
            test_barrier();

            side_mark_all(&set.sides[order[step]], order[step]);
            CHECK_EQ(complete_any(&set, blocking, &status), order[step]);
            check_member(&set, order[step], &status);
        }
        CHECK_EQ(complete_any(&set, blocking, &status), MPI_UNDEFINED);
        check_empty(&status);
        close_set(&set);
    }
}

static int complete_some(struct set *set, bool blocking, int indices[], MPI_Status statuses[])
{
    int count = 0;
    if (blocking)
        CHECK_OK(API(Waitsome)(SLOTS, set->requests, &count, indices, statuses));
    for (; !blocking && count == 0; sched_yield())
        CHECK_OK(API(Testsome)(SLOTS, set->requests, &count, indices, statuses));
    CHECK(count != 0);
    return count;
}

static void expect_some(struct set *set, bool blocking, unsigned members)
{
    int count, indices[SLOTS];
    MPI_Status statuses[SLOTS];
    CHECK_OK(API(Testsome)(SLOTS, set->requests, &count, indices, statuses));
    CHECK_EQ(count, 0);
    test_barrier();

    for (int i = 0; i < ACTIVE; i++)
        if (members & 1U << i)
            side_mark_all(&set->sides[i], i);
    while (members) {
        count = complete_some(set, blocking, indices, statuses);
        CHECK(count > 0);
        for (int i = 0; i < count; i++) {
            CHECK(members & 1U << indices[i]);
            members &= ~(1U << indices[i]);
            check_member(set, indices[i], &statuses[i]);
        }
    }
}

static void some_forms(void)
{
    for (int blocking = 0; blocking < 2; blocking++) {
        struct set set = start_set();
        expect_some(&set, blocking, 1U << 1 | 1U << 2);
        expect_some(&set, blocking, 1U << 0);

        int indices[SLOTS];
        MPI_Status statuses[SLOTS];
        CHECK_EQ(complete_some(&set, blocking, indices, statuses), MPI_UNDEFINED);
        close_set(&set);
    }
}

static void statuses_may_be_ignored(void)
{
    MPI_Status *volatile ignore = MPI_STATUSES_IGNORE; /* gcc takes MPICH's for an empty array. */
    struct set set = start_set();
    for (int i = 0; i < ACTIVE; i++)
        side_mark_all(&set.sides[i], i);

    int count, indices[SLOTS], flag;
    CHECK_OK(API(Waitany)(SLOTS, set.requests, &indices[0], MPI_STATUS_IGNORE));
    CHECK_OK(API(Waitsome)(SLOTS, set.requests, &count, indices, ignore));
    CHECK_OK(API(Waitall)(SLOTS, set.requests, ignore));
    CHECK_OK(API(Testall)(SLOTS, set.requests, &flag, ignore));
    CHECK(flag);
    for (int i = 0; i < ACTIVE; i++)
        CHECK_PAYLOAD(set.sides[i].buffer, 0, set.sides[i].size, i);
    close_set(&set);
}

static void empty_arrays(void)
{
    api_request none[1] = {API_REQUEST_NULL};
    MPI_Status statuses[1];
    int flag = 0, index = 0, count = 0;
    CHECK_OK(API(Startall)(0, none));
    CHECK_OK(API(Waitall)(0, none, statuses));
    CHECK_OK(API(Testall)(0, none, &flag, statuses));
    CHECK(flag);
    CHECK_OK(API(Waitany)(0, none, &index, statuses));
    CHECK_EQ(index, MPI_UNDEFINED);
    CHECK_OK(API(Waitsome)(0, none, &count, &index, statuses));
    CHECK_EQ(count, MPI_UNDEFINED);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(null_and_inactive_requests),
        TEST_CASE(only_wait_and_test_complete),
        TEST_CASE(rounds_with_proc_null),
        TEST_CASE(all_forms),
        TEST_CASE(any_forms),
        TEST_CASE(some_forms),
        TEST_CASE(statuses_may_be_ignored),
        TEST_CASE(empty_arrays),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
