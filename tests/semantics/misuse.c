/* SPDX-License-Identifier: BSD-3-Clause */
/* Misuse reaches the communicator's error handler, with a class, the call and the cause. */
#include "support/side.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>

enum { PARTITIONS = 4 };

/* What the error handler has seen since the last check. */
static struct {
    int calls;
    int code;
    MPI_Comm comm;
} raised;

static MPI_Errhandler recorder;

/* MPI_COMM_WORLD keeps its fatal handler, so an error that goes astray ends the job. */
static MPI_Comm comm;

static void record_error(MPI_Comm *where, int *code, ...)
{
    raised.calls++;
    raised.code = *code;
    raised.comm = *where;
}

static void check_raised(int line, const char *call, int code, int error_class, const char *cause)
{
    test_check_error(__FILE__, line, call, code, error_class, call);
    test_check_error(__FILE__, line, call, code, error_class, cause);
    test_check_equal(__FILE__, line, "the number of handler calls", raised.calls, 1);
    test_check_equal(__FILE__, line, "the handler's code", raised.code, code);
    raised.calls = 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define REFUSED(call, arguments, error_class, cause)                                               \
    check_raised(__LINE__, "_" #call, API(call) arguments, error_class, cause)
/* NOLINTEND(bugprone-macro-parentheses) */

static void set_up(void)
{
    if (comm)
        return;
    CHECK_OK(MPI_Comm_create_errhandler(record_error, &recorder));
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Comm_set_errhandler(comm, recorder));
}

static void tear_down(void)
{
    set_up();
    CHECK_OK(MPI_Comm_free(&comm));
    CHECK_OK(MPI_Errhandler_free(&recorder));
}

static struct side open_pair(size_t partition_size)
{
    set_up();
    return side_open(PARTITIONS, PARTITIONS * partition_size, side_new_tag(), comm);
}

struct init {
    int partitions;
    MPI_Count count;
    MPI_Datatype type;
    int peer;
    int tag;
    int error_class;
    const char *cause;
};

static void refuse_init(struct init bad)
{
    char buffer[64];
    api_request request = API_REQUEST_NULL;
    test_context("init with a bad %s", bad.cause);
    REFUSED(Psend_init,
            (buffer, bad.partitions, bad.count, bad.type, bad.peer, bad.tag, comm, MPI_INFO_NULL,
             &request),
            bad.error_class, bad.cause);
    REFUSED(Precv_init,
            (buffer, bad.partitions, bad.count, bad.type, bad.peer, bad.tag, comm, MPI_INFO_NULL,
             &request),
            bad.error_class, bad.cause);
    CHECK(raised.comm == comm);
    CHECK(request == API_REQUEST_NULL);
}

static void bad_init_arguments(void)
{
    set_up();
    int *upper_bound, found, peer = 1 - test_rank, tag = side_new_tag();
    CHECK_OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &upper_bound, &found));

    const struct init inits[] = {
        {1, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_ERR_RANK, "MPI_ANY_SOURCE"},
        {1, 1, MPI_INT, peer, MPI_ANY_TAG, MPI_ERR_TAG, "MPI_ANY_TAG"},
        {0, 1, MPI_INT, peer, tag, MPI_ERR_ARG, "partition"},
        {-3, 1, MPI_INT, peer, tag, MPI_ERR_ARG, "-3"},
        {1, -1, MPI_INT, peer, tag, MPI_ERR_COUNT, "count"},
        {1, LLONG_MAX / 2, MPI_INT, peer, tag, MPI_ERR_COUNT, "overflow"},
        {INT_MAX, 1LL << 40, MPI_BYTE, peer, tag, MPI_ERR_COUNT, "overflow"},
        {4, 1LL << 62, MPI_BYTE, peer, tag, MPI_ERR_COUNT, "overflow"},
        {1, 1, MPI_INT, test_size, tag, MPI_ERR_RANK, "rank"},
        {1, 1, MPI_INT, -77, tag, MPI_ERR_RANK, "-77"},
        {1, 1, MPI_INT, peer, -77, MPI_ERR_TAG, "-77"},
        {1, 1, MPI_DATATYPE_NULL, peer, tag, MPI_ERR_TYPE, "type"},
    };
    for (int i = 0; i < TEST_COUNT(inits); i++)
        refuse_init(inits[i]);
    if (*upper_bound < INT_MAX)
        refuse_init((struct init){1, 1, MPI_INT, peer, *upper_bound + 1, MPI_ERR_TAG, "tag"});

    /* A refused init takes no place in the matching order. */
    struct side side = side_open(1, SIDE_TINY, tag, comm);
    side_round(&side, 1);
    side_close(&side);
}

static void an_uncommitted_datatype(void)
{
    set_up();
    MPI_Datatype type;
    CHECK_OK(MPI_Type_vector(2, 1, 2, MPI_INT, &type));
    refuse_init((struct init){1, 1, type, 1 - test_rank, 0, MPI_ERR_TYPE, "commit"});
    CHECK_OK(MPI_Type_free(&type));
}

static void calls_on_an_inactive_request(void)
{
    struct side side = open_pair(SIDE_TINY);
    int list[] = {0};
    for (int round = 0; round < 2; round++) {
        if (side.sends) {
            REFUSED(Pready, (0, side.request), MPI_ERR_REQUEST, "active");
            REFUSED(Pready_range, (0, 1, side.request), MPI_ERR_REQUEST, "active");
            REFUSED(Pready_list, (1, list, side.request), MPI_ERR_REQUEST, "active");
            CHECK(raised.comm == comm);
        }
        side_round(&side, round);
    }
    side_close(&side);
}

static void calls_on_an_active_request(void)
{
    struct side side = open_pair(SIDE_MEDIUM), idle = open_pair(SIDE_TINY);
    api_request both[] = {idle.request, side.request}, handle = side.request;
    for (int round = 0; round < 2; round++) {
        side_start(&side);
        REFUSED(Start, (&side.request), MPI_ERR_REQUEST, "active");
        REFUSED(Startall, (2, both), MPI_ERR_REQUEST, "active");
        if (round == 0)
            REFUSED(Request_free, (&side.request), MPI_ERR_REQUEST, "active");
        REFUSED(Cancel, (&side.request), MPI_ERR_REQUEST, "cancel");
        CHECK(side.request == handle);
        test_barrier();
        side_mark_all(&side, round);
        side_finish(&side, round);

        /* The refused Startall has not started its other member. */
        side_round(&idle, round);
    }
    side_close(&side);
    side_close(&idle);
}

static void startall_with_a_request_twice(void)
{
    struct side side = open_pair(SIDE_TINY);
    api_request twice[] = {side.request, side.request};
    REFUSED(Startall, (2, twice), MPI_ERR_REQUEST, "");
    side_round(&side, 1);
    side_close(&side);
}

static void calls_on_the_wrong_side(void)
{
    struct side side = open_pair(SIDE_TINY);
    int flag, list[] = {0};
    side_start(&side);
    if (side.sends) {
        REFUSED(Parrived, (side.request, 0, &flag), MPI_ERR_REQUEST, "send");
    } else {
        REFUSED(Pready, (0, side.request), MPI_ERR_REQUEST, "receive");
        REFUSED(Pready_range, (0, 1, side.request), MPI_ERR_REQUEST, "receive");
        REFUSED(Pready_list, (1, list, side.request), MPI_ERR_REQUEST, "receive");
    }
    side_mark_all(&side, 1);
    side_finish(&side, 1);
    side_close(&side);
}

static void refuse_marks(api_request request)
{
    REFUSED(Pready, (-1, request), MPI_ERR_ARG, "-1");
    REFUSED(Pready, (PARTITIONS, request), MPI_ERR_ARG, "4");
    REFUSED(Pready, (2, request), MPI_ERR_ARG, "2");
    REFUSED(Pready_range, (1, 0, request), MPI_ERR_ARG, "low");
    REFUSED(Pready_range, (-1, 1, request), MPI_ERR_ARG, "-1");
    REFUSED(Pready_range, (3, INT_MAX, request), MPI_ERR_ARG, "2147483647");
    REFUSED(Pready_range, (0, 3, request), MPI_ERR_ARG, "2");

    int outside[] = {0, 1, 99}, marked[] = {3, 0, 2}, repeated[] = {0, 1, 1};
    REFUSED(Pready_list, (3, outside, request), MPI_ERR_ARG, "99");
    REFUSED(Pready_list, (3, marked, request), MPI_ERR_ARG, "2");
    REFUSED(Pready_list, (3, repeated, request), MPI_ERR_ARG, "1");
    REFUSED(Pready_list, (-1, outside, request), MPI_ERR_ARG, "negative");
}

/* A refused range or list marks none of its partitions, not even the good ones. */
static void bad_partitions_of(size_t partition_size)
{
    struct side side = open_pair(partition_size);
    for (int round = 0; round < 2; round++) {
        int flag;
        side_start(&side);
        if (side.sends) {
            side_mark(&side, 2, round);
            refuse_marks(side.request);
        } else {
            REFUSED(Parrived, (side.request, -1, &flag), MPI_ERR_ARG, "-1");
            REFUSED(Parrived, (side.request, PARTITIONS, &flag), MPI_ERR_ARG, "4");
            side_await(&side, 2, round);
        }
        side_settle();
        for (int i = 0; !side.sends && i < PARTITIONS; i++)
            CHECK_EQ(side_arrived(&side, i), i == 2);
        test_barrier();

        for (int i = 0; side.sends && i < PARTITIONS; i++)
            if (i != 2)
                side_mark(&side, i, round);
        side_finish(&side, round);
    }
    side_close(&side);
}

static void bad_partitions(void)
{
    side_for_each_size(bad_partitions_of);
}

static void the_handler_outlives_the_communicator(void)
{
    set_up();
    MPI_Comm short_lived;
    CHECK_OK(MPI_Comm_dup(comm, &short_lived));
    struct side side = side_open(PARTITIONS, 64, 0, short_lived);
    CHECK_OK(MPI_Comm_free(&short_lived));

    side_start(&side);
    REFUSED(Start, (&side.request), MPI_ERR_REQUEST, "active");
    side_mark_all(&side, 1);
    side_finish(&side, 1);
    side_close(&side);
}

/* These belong to no communicator: MPI 4 sends them to MPI_COMM_SELF, older MPI to the world. */
static void calls_on_a_null_request(void)
{
    set_up();
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, recorder));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, recorder));

    api_request null = API_REQUEST_NULL;
    int list[] = {0};
    REFUSED(Pready, (0, null), MPI_ERR_REQUEST, "");
    REFUSED(Pready_range, (0, 0, null), MPI_ERR_REQUEST, "");
    REFUSED(Pready_list, (1, list, null), MPI_ERR_REQUEST, "");
#ifndef TEST_STANDARD_NAMES /* The MPI library answers these under the standard names. */
    REFUSED(Start, (&null), MPI_ERR_REQUEST, "");
    REFUSED(Request_free, (&null), MPI_ERR_REQUEST, "");
    REFUSED(Psend_init, (list, 1, 1, MPI_INT, 0, 0, MPI_COMM_NULL, MPI_INFO_NULL, &null),
            MPI_ERR_COMM, "");
#endif

    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
}

/* A call that races with the news of the failure may report it or not. */
static void start_doomed_round(struct side *side)
{
    API(Start)(&side->request);
    if (side->sends)
        API(Pready_range)(0, side->partitions - 1, side->request);
    raised.calls = 0;
}

static void unequal_sizes_with(size_t send_size, size_t receive_size)
{
    set_up();
    char sent[32], expected[32];
    snprintf(sent, sizeof(sent), "%zu", send_size);
    snprintf(expected, sizeof(expected), "%zu", receive_size);
    int flag, tag = side_new_tag();
    struct side side = side_open(PARTITIONS, test_rank == 0 ? send_size : receive_size, tag, comm);
    if (side.sends)
        test_fill(side.buffer, 0, side.size, 1);

    start_doomed_round(&side);
    REFUSED(Wait, (&side.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, sent);
    REFUSED(Test, (&side.request, &flag, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, expected);
    CHECK(API(Start)(&side.request) != MPI_SUCCESS);
    CHECK_EQ(raised.calls, 1);
    raised.calls = 0;

    side_settle();
    if (!side.sends)
        CHECK_BLANK(side.buffer, 0, side.size);
    side_close(&side);

    side = side_open(PARTITIONS, send_size, tag, comm);
    side_round(&side, 2);
    side_close(&side);
}

static void unequal_sizes_fail_both_sides(void)
{
    static const size_t sizes[][2] = {{32, 36}, {12000, 11996}, {1200000, 1200004}, {0, 44}};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        unequal_sizes_with(sizes[i][0], sizes[i][1]);
        unequal_sizes_with(sizes[i][1], sizes[i][0]);
    }
}

static void a_loop_on_parrived_ends_when_the_pair_fails(void)
{
    set_up();
    struct side side = side_open(PARTITIONS, test_rank == 0 ? 400 : 800, side_new_tag(), comm);
    start_doomed_round(&side);
    for (int flag = side.sends; !flag; sched_yield())
        if (API(Parrived)(side.request, 0, &flag) != MPI_SUCCESS)
            break;
    raised.calls = 0;
    REFUSED(Wait, (&side.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "800");
    side_close(&side);
}

static void waitall_reports_a_failure_in_its_status(void)
{
    struct side good = open_pair(SIDE_MEDIUM);
    struct side bad = side_open(PARTITIONS, test_rank == 0 ? 400 : 800, side_new_tag(), comm);
    side_start(&good);
    side_mark_all(&good, 1);
    start_doomed_round(&bad);

    api_request requests[] = {good.request, bad.request};
    MPI_Status statuses[2];
    CHECK_EQ(API(Waitall)(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(raised.calls, 1);
    raised.calls = 0;
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "800");
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS || statuses[0].MPI_ERROR == MPI_ERR_PENDING);

    side_finish(&good, 1);
    side_close(&good);
    side_close(&bad);
}

static void orphan_of(int freeing_rank, size_t partition_size)
{
    struct side side = open_pair(partition_size);
    side_round(&side, 1);
    if (test_rank == freeing_rank)
        side_close(&side);
    side_settle();
    if (test_rank != freeing_rank) {
        start_doomed_round(&side);
        REFUSED(Wait, (&side.request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "freed");
        side_close(&side);
    }
}

static void orphans_of(size_t partition_size)
{
    orphan_of(0, partition_size);
    orphan_of(1, partition_size);
}

static void a_round_fails_once_the_peer_has_freed_its_side(void)
{
    side_for_each_size(orphans_of);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(bad_init_arguments),
        TEST_CASE(calls_on_an_inactive_request),
        TEST_CASE(calls_on_an_active_request),
        TEST_CASE(startall_with_a_request_twice),
        TEST_CASE(calls_on_the_wrong_side),
        TEST_CASE(bad_partitions),
        TEST_CASE(the_handler_outlives_the_communicator),
        TEST_CASE(calls_on_a_null_request),
        TEST_CASE(unequal_sizes_fail_both_sides),
        TEST_CASE(a_loop_on_parrived_ends_when_the_pair_fails),
        TEST_CASE(waitall_reports_a_failure_in_its_status),
        TEST_CASE(a_round_fails_once_the_peer_has_freed_its_side),
        TEST_CASE(an_uncommitted_datatype),
        TEST_CASE(tear_down),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
