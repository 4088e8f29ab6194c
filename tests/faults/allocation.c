/* SPDX-License-Identifier: BSD-3-Clause */
/* Fails each allocation of a small program in turn, on each rank in turn. Every call must succeed
 * or report an error, every success must be true, and at the end partix must hold nothing. */
#include "faults/scarcity.h"
#include "support/alone.h"
#include "support/side.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { PARTITIONS = 16, PARTITION_SIZE = 16 << 10, SIZE = PARTITIONS * PARTITION_SIZE, ROUNDS = 3 };

static bool struck;

static bool on_all_ranks(bool condition)
{
    int all = condition;
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD));
    return all;
}

static bool succeeds(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_OK(MPI_Error_string(code, text, &length));
    CHECK_MSG(code == MPI_SUCCESS || strstr(text, "memory") || strstr(text, strerror(EAGAIN)),
              "the cause is missing from \"%s\"", text);
    return code == MPI_SUCCESS;
}

/* A local call that fails has changed nothing, so it works once there is memory again. */
#define INSIST(call)                                                                               \
    do {                                                                                           \
        if (!succeeds(call)) {                                                                     \
            struck = scarcity_end();                                                               \
            CHECK(struck);                                                                         \
            CHECK_OK(call);                                                                        \
        }                                                                                          \
    } while (0)

static api_request open_pair(void *buffer, MPI_Datatype type, MPI_Comm comm)
{
    api_request request;
    int size, tag = side_new_tag();
    CHECK_OK(MPI_Type_size(type, &size));
    MPI_Count count = PARTITION_SIZE / size;
    if (test_rank == 0)
        INSIST(API(Psend_init)(buffer, PARTITIONS, count, type, 1, tag, comm, MPI_INFO_NULL,
                               &request));
    else
        INSIST(API(Precv_init)(buffer, PARTITIONS, count, type, 0, tag, comm, MPI_INFO_NULL,
                               &request));
    return request;
}

/* The order of the marks keeps them from merging. */
static bool run_round(api_request *request, MPIX_Prequest prequest, unsigned char *buffer, int seed)
{
    if (test_rank == 0)
        test_fill(buffer, 0, SIZE, seed);
    if (!succeeds(API(Start)(request)))
        return false;
    for (int i = 0; test_rank == 0 && i < PARTITIONS; i++)
        if (prequest.host)
            MPIX_Pready(i * 7 % PARTITIONS, prequest);
        else
            succeeds(API(Pready)(i * 7 % PARTITIONS, *request));
    if (!succeeds(API(Wait)(request, MPI_STATUS_IGNORE)))
        return false;
    CHECK_PAYLOAD(buffer, 0, SIZE, seed);
    return true;
}

/* Under the standard names, a long array is translated on the heap. */
static void wait_in_a_long_array(api_request inactive)
{
    enum { LENGTH = 600 };
    api_request requests[LENGTH];
    MPI_Status statuses[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        requests[i] = i == 0 ? inactive : API_REQUEST_NULL;
    INSIST(API(Waitall)(LENGTH, requests, statuses));
}

static void use_pair(MPI_Datatype type, MPI_Comm comm, bool with_prequest)
{
    unsigned char *buffer = test_alloc(SIZE);
    api_request request = open_pair(buffer, type, comm);
    wait_in_a_long_array(request);
    MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
    if (with_prequest)
        INSIST(MPIX_Prequest_create(native_request(request), &prequest));
    for (int round = 0; round < ROUNDS && run_round(&request, prequest, buffer, round); round++)
        continue;
    /* The peer must hear of a failure even if the request is not freed. */
    test_barrier();
    CHECK_OK(API(Request_free)(&request));
    test_free(buffer);
}

static void plain_pair(void)
{
    use_pair(MPI_BYTE, MPI_COMM_WORLD, false);
}

/* Both sides swap the halves of each partition, so the buffers come out equal. */
static void pair_with_datatype_and_prequest(void)
{
    MPI_Datatype type;
    int offsets[] = {PARTITION_SIZE / 2, 0};
    CHECK_OK(MPI_Type_create_indexed_block(2, PARTITION_SIZE / 2, offsets, MPI_BYTE, &type));
    CHECK_OK(MPI_Type_commit(&type));
    use_pair(type, MPI_COMM_WORLD, true);
    CHECK_OK(MPI_Type_free(&type));
}

static int construct(int way, MPI_Comm *comm)
{
    if (way == 0)
        return MPI_Comm_dup(MPI_COMM_WORLD, comm);
    if (way == 1)
        return MPI_Comm_split(MPI_COMM_WORLD, 0, 0, comm);
    MPI_Group group;
    CHECK_OK(MPI_Comm_group(MPI_COMM_WORLD, &group));
    int code = MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, comm);
    CHECK_OK(MPI_Group_free(&group));
    if (*comm != MPI_COMM_NULL)
        CHECK_OK(MPI_Comm_set_errhandler(*comm, MPI_ERRORS_RETURN));
    return code;
}

/* A constructor is collective: a rank that fails must still play its part. The last communicator
 * shows that the ranks still agree on ids. */
static void constructors(void)
{
    MPI_Comm comm;
    for (int way = 0; way < 3; way++) {
        comm = MPI_COMM_NULL;
        succeeds(construct(way, &comm));
        if (comm != MPI_COMM_NULL)
            CHECK_OK(MPI_Comm_free(&comm));
    }
    struck = scarcity_end();
    CHECK_OK(construct(0, &comm));
    use_pair(MPI_BYTE, comm, false);
    CHECK_OK(MPI_Comm_free(&comm));
}

/* MPI_Init does what MPIX_Init does, but a process can call it only once. */
static void start_up(void)
{
    bool started = succeeds(MPIX_Init());
    CHECK_MSG(on_all_ranks(started) == started, "partix started on this rank alone");
    struck = scarcity_end();
    CHECK_OK(MPIX_Init());
    plain_pair();
}

/* partix starts anew for each trial, so that no allocation hides behind a cache. */
static bool trial(void (*program)(void), int victim, long nth, bool lasting)
{
    if (program != start_up)
        CHECK_OK(MPIX_Init());
    struck = false;
    scarcity_begin(test_rank == victim ? nth : 0, lasting);
    program();
    CHECK_OK(MPIX_Finalize());
    struck = scarcity_end() || struck;
    return !on_all_ranks(!struck);
}

static void sweep(const char *name, void (*program)(void), bool lasting)
{
    for (int victim = 0; victim < test_size; victim++) {
        long nth = 0;
        do
            test_context("%s, allocation %ld on rank %d", name, ++nth, victim);
        while (trial(program, victim, nth, lasting));
        CHECK_MSG(nth > 2, "partix's allocations are not being seen");
        if (test_rank == victim)
            printf("%s: failed %ld allocations on rank %d\n", name, nth - 1, victim);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case programs[] = {
        TEST_CASE(start_up),
        TEST_CASE(constructors),
        TEST_CASE(plain_pair),
        TEST_CASE(pair_with_datatype_and_prequest),
    };
    alone_begin();
    bool lasting = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--lasting") == 0) {
            lasting = true;
            continue;
        }
        int found = 0;
        while (strcmp(programs[found].name, argv[i]) != 0)
            CHECK_MSG(++found < TEST_COUNT(programs), "no program is named %s", argv[i]);
        sweep(argv[i], programs[found].run, lasting);
    }
    test_end();
    scarcity_check_all_freed();
    return 0;
}
