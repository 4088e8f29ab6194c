/* SPDX-License-Identifier: BSD-3-Clause */
/* Arrays that mix partix's requests and the MPI library's, in every call that takes one. */
#include <partix-mpi.h>

#include "support/test.h"

/* An array repeats these kinds. Each request receives one int, and its tag is its index. */
enum kind { ORDINARY, PARTITIONED, NONE, PERSISTENT, NEVER_STARTED, KINDS };
enum { SHORT = 2 * KINDS, LONG = 300 * KINDS, UNSET = -1 };

static int count;
static MPI_Request requests[LONG];
static MPI_Request senders[LONG];
static int values[LONG];
static int received[LONG];
static MPI_Status statuses[LONG];
static int indices[LONG];

/* Volatile, or gcc takes MPICH's for an empty array and warns. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

/* In MPICH 5.0, MPI_Request_get_status wrongly completes the library's persistent requests. */
static bool without_persistent;

static enum kind kind_of(int i)
{
    return without_persistent && i % KINDS == PERSISTENT ? ORDINARY : (enum kind)(i % KINDS);
}

static bool is_started(int i)
{
    return kind_of(i) != NONE && kind_of(i) != NEVER_STARTED;
}

static int peer(void)
{
    return (test_rank + 1) % test_size;
}

static void create(int i)
{
    values[i] = 1000 + i;
    received[i] = UNSET;
    requests[i] = senders[i] = MPI_REQUEST_NULL;
    if (kind_of(i) == ORDINARY) {
        CHECK_OK(MPI_Irecv(&received[i], 1, MPI_INT, peer(), i, MPI_COMM_WORLD, &requests[i]));
    } else if (kind_of(i) == PERSISTENT) {
        CHECK_OK(MPI_Recv_init(&received[i], 1, MPI_INT, peer(), i, MPI_COMM_WORLD, &requests[i]));
    } else if (kind_of(i) != NONE) {
        CHECK_OK(MPI_Precv_init(&received[i], 1, 1, MPI_INT, peer(), i, MPI_COMM_WORLD,
                                MPI_INFO_NULL, &requests[i]));
        CHECK_OK(MPI_Psend_init(&values[i], 1, 1, MPI_INT, peer(), i, MPI_COMM_WORLD, MPI_INFO_NULL,
                                &senders[i]));
    }
    CHECK_EQ(partix_request_from_mpi(requests[i]) != MPIX_REQUEST_NULL,
             senders[i] != MPI_REQUEST_NULL);
}

static void begin(int length)
{
    count = length;
    for (int i = 0; i < count; i++)
        create(i);
    for (int i = 0; i < count; i += KINDS) {
        MPI_Request start[] = {requests[i + PARTITIONED], senders[i + PARTITIONED],
                               requests[i + PERSISTENT]};
        CHECK_OK(MPI_Startall(without_persistent ? 2 : 3, start));
        requests[i + PERSISTENT] = start[2];
    }
    test_barrier();
}

/* The barrier keeps the peer's message out of this rank's earlier checks. */
static void send_kinds(bool partitioned, bool others)
{
    test_barrier();
    for (int i = 0; i < count; i++)
        if (kind_of(i) == PARTITIONED && partitioned)
            CHECK_OK(MPI_Pready(0, senders[i]));
        else if (kind_of(i) != PARTITIONED && is_started(i) && others)
            CHECK_OK(MPI_Send(&values[i], 1, MPI_INT, peer(), i, MPI_COMM_WORLD));
}

static void check_status(int i, const MPI_Status *status)
{
    int elements;
    CHECK_OK(MPI_Get_count(status, MPI_INT, &elements));
    CHECK_EQ(status->MPI_SOURCE, is_started(i) ? peer() : MPI_ANY_SOURCE);
    CHECK_EQ(status->MPI_TAG, is_started(i) ? i : MPI_ANY_TAG);
    CHECK_EQ(elements, is_started(i));
}

static void check_statuses(void)
{
    for (int i = 0; i < count; i++)
        check_status(i, &statuses[i]);
}

static void end(void)
{
    CHECK_OK(MPI_Waitall(count, senders, no_statuses));
    for (int i = 0; i < count; i++) {
        CHECK_EQ(received[i], is_started(i) ? values[i] : UNSET);
        CHECK_EQ(requests[i] == MPI_REQUEST_NULL, kind_of(i) == ORDINARY || kind_of(i) == NONE);
        if (requests[i] != MPI_REQUEST_NULL)
            CHECK_OK(MPI_Request_free(&requests[i]));
        if (senders[i] != MPI_REQUEST_NULL)
            CHECK_OK(MPI_Request_free(&senders[i]));
        CHECK(requests[i] == MPI_REQUEST_NULL && senders[i] == MPI_REQUEST_NULL);
    }
}

static void wait_all(void)
{
    static const int lengths[] = {SHORT, LONG};
    for (int i = 0; i < TEST_COUNT(lengths); i++) {
        begin(lengths[i]);
        send_kinds(true, true);
        CHECK_OK(MPI_Waitall(count, requests, statuses));
        check_statuses();
        end();
    }
}

/* While one side's requests are pending, none of the other side's may be completed. */
static void test_all(void)
{
    for (int ours_first = 0; ours_first < 2; ours_first++) {
        int flag = false;
        begin(SHORT);
        send_kinds(ours_first, !ours_first);
        for (int i = 0; i < count; i++)
            for (int done = kind_of(i) != (ours_first ? PARTITIONED : ORDINARY); !done;)
                CHECK_OK(MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_Testall(count, requests, &flag, statuses));
        CHECK(!flag);

        send_kinds(!ours_first, ours_first);
        while (!flag)
            CHECK_OK(MPI_Testall(count, requests, &flag, statuses));
        check_statuses();
        CHECK(!partix_request_is_active(partix_request_from_mpi(requests[PARTITIONED])));
        end();
    }
}

/* The four calls that complete a part of the array, in the form of MPI_Testsome. */
static int call_waitany(void)
{
    CHECK_OK(MPI_Waitany(count, requests, indices, statuses));
    return indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
}

static int call_testany(void)
{
    int flag;
    CHECK_OK(MPI_Testany(count, requests, indices, &flag, statuses));
    CHECK(flag || indices[0] == MPI_UNDEFINED);
    return flag && indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : flag;
}

static int call_waitsome(void)
{
    int completed;
    CHECK_OK(MPI_Waitsome(count, requests, &completed, indices, statuses));
    CHECK(completed != 0);
    return completed;
}

static int call_testsome(void)
{
    int completed;
    CHECK_OK(MPI_Testsome(count, requests, &completed, indices, statuses));
    return completed;
}

static void collect(int (*call)(void), bool partitioned, bool others)
{
    bool due[SHORT];
    int left = 0;
    for (int i = 0; i < count; i++) {
        due[i] = is_started(i) && (kind_of(i) == PARTITIONED ? partitioned : others);
        left += due[i];
    }
    send_kinds(partitioned, others);
    while (left > 0) {
        int completed = call();
        CHECK(completed != MPI_UNDEFINED);
        for (int k = 0; k < completed; k++, left--) {
            CHECK(due[indices[k]]);
            due[indices[k]] = false;
            check_status(indices[k], &statuses[k]);
        }
    }
}

static void any_and_some(void)
{
    int (*const calls[])(void) = {call_waitany, call_testany, call_waitsome, call_testsome};
    for (int c = 0; c < TEST_COUNT(calls); c++) {
        for (int ours_first = 0; ours_first < 2; ours_first++) {
            test_context("call %d, ours first: %d", c, ours_first);
            begin(SHORT);
            collect(calls[c], ours_first, !ours_first);
            CHECK_EQ(call_testany(), 0);
            CHECK_EQ(call_testsome(), 0);
            collect(calls[c], !ours_first, ours_first);
            CHECK_EQ(calls[c](), MPI_UNDEFINED);
            end();
        }
        begin(SHORT);
        collect(calls[c], true, true);
        end();
    }
}

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
static void get_status(void)
{
    int flag;
    int completed;
    without_persistent = true;
    begin(SHORT);
    CHECK_OK(MPI_Request_get_status_any(count, requests, indices, &flag, statuses));
    CHECK(!flag);

    send_kinds(true, false);
    while (!flag)
        CHECK_OK(MPI_Request_get_status_any(count, requests, indices, &flag, statuses));
    CHECK_EQ(kind_of(indices[0]), PARTITIONED);
    check_status(indices[0], statuses);
    CHECK_OK(MPI_Request_get_status_all(count, requests, &flag, statuses));
    CHECK(!flag);

    send_kinds(false, true);
    while (!flag)
        CHECK_OK(MPI_Request_get_status_all(count, requests, &flag, statuses));
    check_statuses();
    CHECK_OK(MPI_Request_get_status_some(count, requests, &completed, indices, statuses));
    CHECK_EQ(completed, 3 * SHORT / KINDS);
    for (int k = 0; k < completed; k++)
        check_status(indices[k], &statuses[k]);

    CHECK_OK(MPI_Waitall(count, requests, statuses));
    check_statuses();
    end();
    without_persistent = false;
}
#endif

/* A pair of unequal sizes fails beside an ordinary request that succeeds. */
static void error_in_status(void)
{
    MPI_Comm comm;
    MPI_Request array[3];
    CHECK_OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Psend_init(values, 1, 2, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &array[0]));
    CHECK_OK(MPI_Precv_init(received, 1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &array[1]));
    CHECK_OK(MPI_Ibarrier(comm, &array[2]));
    CHECK_OK(MPI_Startall(2, array));
    CHECK_OK(MPI_Pready(0, array[0]));
    statuses[2].MPI_ERROR = MPI_ERR_OTHER;
    CHECK_ERROR(MPI_Waitall(3, array, statuses), MPI_ERR_IN_STATUS, "");
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "");
    CHECK_EQ(statuses[2].MPI_ERROR, MPI_SUCCESS);
    CHECK(array[2] == MPI_REQUEST_NULL);

    int flag;
    CHECK_OK(MPI_Ibarrier(comm, &array[2]));
    CHECK_ERROR(MPI_Testall(3, array, &flag, statuses), MPI_ERR_IN_STATUS, "");
    CHECK_ERROR(statuses[0].MPI_ERROR, MPI_ERR_TRUNCATE, "");
    CHECK_OK(MPI_Wait(&array[2], MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Request_free(&array[0]));
    CHECK_OK(MPI_Request_free(&array[1]));
    CHECK_OK(MPI_Comm_free(&comm));
}

/* The standard ABI has other names for a handle's conversion to a Fortran integer and back. */
#ifdef MPI_ABI_VERSION
#define MPI_Request_c2f MPI_Request_toint
#define MPI_Request_f2c MPI_Request_fromint
#endif

/* One round goes through a Fortran handle, Pbuf_prepare and a kernel handle. */
static void other_handles(void)
{
    MPIX_Prequest marks;
    begin(KINDS);
    MPIX_Request pair[] = {
        partix_request_from_mpi(MPI_Request_f2c(MPI_Request_c2f(senders[PARTITIONED]))),
        partix_request_from_mpi(requests[PARTITIONED])};
    CHECK_OK(MPIX_Prequest_create(pair[0], &marks));
    CHECK_OK(MPIX_Pbuf_prepareall(2, pair));
    CHECK_OK(MPIX_Pready(0, marks));
    send_kinds(false, true);
    CHECK_OK(MPI_Waitall(count, requests, no_statuses));
    CHECK_OK(MPI_Wait(&senders[PARTITIONED], MPI_STATUS_IGNORE));
    CHECK_OK(MPIX_Prequest_free(&marks));
    end();
}

#ifdef MPICH
/* A request that MPICH polls only in calls on it, and whose polling marks a partition. */
struct polled {
    MPI_Request request, send;
    bool done;
};

static int no_status(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int no_release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int no_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static int mark_when_polled(void *state, MPI_Status *status)
{
    (void)status;
    struct polled *polled = state;
    if (!polled->done) {
        polled->done = true;
        CHECK_OK(MPI_Grequest_complete(polled->request));
        CHECK_OK(MPI_Pready(0, polled->send));
    }
    return MPI_SUCCESS;
}

static int mark_when_awaited(int length, void **states, double timeout, MPI_Status *status)
{
    (void)length, (void)timeout;
    return mark_when_polled(states[0], status);
}

static void ours_depends_on_a_polled_request(void)
{
    int sent = 5, received = 0;
    struct polled polled = {0};
    MPI_Request array[2];
    MPI_Status statuses[2];
    CHECK_OK(
        MPI_Psend_init(&sent, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &polled.send));
    CHECK_OK(MPI_Precv_init(&received, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, array));
    CHECK_OK(MPI_Start(&polled.send));
    CHECK_OK(MPI_Start(&array[0]));
    CHECK_OK(MPIX_Grequest_start(no_status, no_release, no_cancel, mark_when_polled,
                                 mark_when_awaited, &polled, &polled.request));
    array[1] = polled.request;
    CHECK_OK(MPI_Waitall(2, array, statuses));
    CHECK_EQ(received, sent);
    CHECK_OK(MPI_Wait(&polled.send, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Request_free(&polled.send));
    CHECK_OK(MPI_Request_free(&array[0]));
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(wait_all),
        TEST_CASE(test_all),
        TEST_CASE(any_and_some),
        TEST_CASE(error_in_status),
        TEST_CASE(other_handles),
#ifdef MPICH
        TEST_CASE(ours_depends_on_a_polled_request),
#endif
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
        TEST_CASE(get_status),
#endif
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
