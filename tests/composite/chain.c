/* SPDX-License-Identifier: BSD-3-Clause */
/* A composite request that forwards each partition from rank 0, through rank 1, to rank 2. */
#include "datatype/datatype.h"
#include "request/composite.h"
#include "support/test.h"

#include <stdlib.h>

enum { PARTITIONS = 6, INTS = 3000, TAG = 4, CONTEXT = 1, FORWARDER = 1 };

static int buffer[PARTITIONS][INTS];

struct forwarding {
    struct schedule schedule;
    bool sent[PARTITIONS];
    int left;
};

static void begin(struct schedule *schedule)
{
    *(struct forwarding *)schedule = (struct forwarding){.schedule = *schedule, .left = PARTITIONS};
}

static enum schedule_result advance(struct schedule *schedule, struct partix_request *const parts[])
{
    struct forwarding *forwarding = (struct forwarding *)schedule;
    int before = forwarding->left;
    for (int partition = 0; partition < PARTITIONS; partition++) {
        if (!forwarding->sent[partition] && composite_arrived(parts[0], partition)) {
            composite_send(parts[1], partition);
            forwarding->sent[partition] = true;
            forwarding->left--;
        }
    }
    if (!forwarding->left)
        return SCHEDULE_FINISHED;
    return forwarding->left < before ? SCHEDULE_MOVED : SCHEDULE_WAITING;
}

static void destroy(struct schedule *schedule)
{
    free(schedule);
}

static MPIX_Request make_part(bool sends, int ints)
{
    int peer = sends ? test_rank + 1 : test_rank - 1;
    struct request_spec spec = {.sends = sends,
                                .buffer = (char *)buffer,
                                .partitions = PARTITIONS,
                                .comm = comm_acquire(MPI_COMM_WORLD),
                                .rank = peer,
                                .world_rank = peer,
                                .tag = TAG,
                                .context = CONTEXT,
                                .preferred = settings.route};
    const char *cause;
    CHECK_OK(
        datatype_flatten(MPI_INT, (uint64_t)PARTITIONS * (uint64_t)ints, &spec.layout, &cause));
    struct failure failure;
    MPIX_Request part = request_create(&spec, &failure);
    CHECK(part);
    return part;
}

/* The ends of the chain are plain pairs. Rank 0 sends `first_ints` in each partition. */
static MPIX_Request make_chain(int first_ints)
{
    if (test_rank != FORWARDER)
        return make_part(test_rank == 0, test_rank == 0 ? first_ints : INTS);
    struct forwarding *forwarding = malloc(sizeof *forwarding);
    CHECK(forwarding);
    forwarding->schedule = (struct schedule){begin, advance, destroy};
    MPIX_Request parts[] = {make_part(false, INTS), make_part(true, INTS)};
    MPIX_Request chain = composite_create(&forwarding->schedule, 2, parts);
    CHECK(chain);
    return chain;
}

static void pass_partition(MPIX_Request request, int partition, int round)
{
    for (int i = 0; test_rank == 0 && i < INTS; i++)
        buffer[partition][i] = round * INTS + partition + i;
    if (test_rank == 0)
        CHECK_OK(MPIX_Pready(partition, request));
    for (int arrived = test_rank != 2; !arrived;)
        CHECK_OK(MPIX_Parrived(request, partition, &arrived));
    for (int i = 0; test_rank == 2 && i < INTS; i++)
        CHECK_EQ(buffer[partition][i], round * INTS + partition + i);
}

/* Rank 1 sits in ordinary barriers, and each partition arrives before the next is marked. */
static void forwards_while_away(void)
{
    MPIX_Request request = make_chain(INTS);
    for (int round = 1; round <= 5; round++) {
        CHECK_OK(MPIX_Start(&request));
        for (int step = 0; step < PARTITIONS; step++) {
            pass_partition(request, (step * 5 + round) % PARTITIONS, round);
            test_barrier();
        }
        CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(!partix_request_is_active(request));
    }
    CHECK_OK(MPIX_Request_free(&request));
}

/* The user's receive is made before the part, and the user's send after it. */
static void parts_do_not_match_users_pairs(void)
{
    int value = test_rank == 0 ? 42 : 0, done = 1;
    MPIX_Request own = MPIX_REQUEST_NULL;
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    if (test_rank == FORWARDER)
        CHECK_OK(
            MPIX_Precv_init(&value, 1, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &own));
    MPIX_Request request = make_chain(INTS);
    if (test_rank == 0)
        CHECK_OK(
            MPIX_Psend_init(&value, 1, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &own));
    CHECK_OK(MPIX_Startall(own ? 2 : 1, (MPIX_Request[]){request, own}));
    if (test_rank == FORWARDER) {
        CHECK_OK(MPIX_Test(&request, &done, MPI_STATUS_IGNORE));
        CHECK(!done);
        CHECK_ERROR(MPIX_Start(&request), MPI_ERR_REQUEST, "already active");
        CHECK_ERROR(MPIX_Request_free(&request), MPI_ERR_REQUEST, "active");
        MPIX_Prequest prequest;
        CHECK_ERROR(MPIX_Prequest_create(request, &prequest), MPI_ERR_REQUEST, "several pairs");
        CHECK_ERROR(MPIX_Pbuf_prepare(request), MPI_ERR_REQUEST, "several pairs");
        CHECK_ERROR(MPIX_Parrived_any(request, &done, &done), MPI_ERR_REQUEST, "several pairs");
    }
    test_barrier();
    if (test_rank == 0)
        CHECK_OK(MPIX_Pready(0, own));
    for (int partition = 0; partition < PARTITIONS; partition++)
        pass_partition(request, partition, 9);
    MPI_Status statuses[2];
    CHECK_OK(MPIX_Waitall(2, (MPIX_Request[]){request, own}, statuses));
    CHECK_EQ(value, own ? 42 : 0);
    CHECK_OK(MPIX_Request_free(&request));
    if (own)
        CHECK_OK(MPIX_Request_free(&own));
}

static void failure_reaches_every_rank(void)
{
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPIX_Request request = make_chain(INTS - 1);
    CHECK_OK(MPIX_Start(&request));
    CHECK_ERROR(MPIX_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "the sizes differ");
    CHECK_OK(MPIX_Request_free(&request));
}

/* The forwarder has sent all before the last rank starts, with a receive that is too short. */
static void late_failure_reaches_the_first_rank(void)
{
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPIX_Request request = test_rank == 2 ? make_part(false, INTS - 1) : make_chain(INTS);
    if (test_rank != 2)
        CHECK_OK(MPIX_Start(&request));
    if (test_rank == 0) {
        CHECK_OK(MPIX_Pready_range(0, PARTITIONS - 1, request));
        CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
        test_sleep_us(50000);
    }
    test_barrier();
    if (test_rank != FORWARDER)
        CHECK(MPIX_Start(&request) == MPI_SUCCESS || test_rank == 0);
    CHECK_ERROR(MPIX_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "the sizes differ");
    CHECK_ERROR(MPIX_Start(&request), MPI_ERR_TRUNCATE, "the sizes differ");
    test_barrier();
    CHECK_OK(MPIX_Request_free(&request));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(forwards_while_away), TEST_CASE(parts_do_not_match_users_pairs),
        TEST_CASE(failure_reaches_every_rank), TEST_CASE(late_failure_reaches_the_first_rank)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
