/* SPDX-License-Identifier: BSD-3-Clause */
/* Errors keep their class and text, and reach the right handler. */
#include <string.h>

#include "support/library.h"
#include "support/test.h"

static int handled;
static int handled_code;
static MPI_Comm handled_comm;
static MPIX_Request *free_in_handler;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void record(MPI_Comm *comm, int *code, ...)
{
    handled++;
    handled_code = *code;
    handled_comm = *comm;
    if (free_in_handler)
        CHECK_OK(MPIX_Request_free(free_in_handler));
}

static void set_recorder(MPI_Comm comm)
{
    MPI_Errhandler handler;
    CHECK_OK(MPI_Comm_create_errhandler(record, &handler));
    CHECK_OK(MPI_Comm_set_errhandler(comm, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));
    handled = 0;
}

static int init_send(MPI_Comm comm, int tag, MPIX_Request *request)
{
    static int value;
    return MPIX_Psend_init(&value, 1, 1, MPI_INT, 0, tag, comm, MPI_INFO_NULL, request);
}

static MPI_Comm duplicate_self(void)
{
    MPI_Comm comm;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    return comm;
}

/* The handler is set after the init call, so a copy taken then would be the fatal one. */
static void handler_outlives_the_communicator(void)
{
    MPI_Comm comm = duplicate_self();
    MPIX_Request request;
    CHECK_OK(init_send(comm, 0, &request));
    set_recorder(comm);
    CHECK_ERROR(MPIX_Pready(0, request), MPI_ERR_REQUEST, "MPIX_Pready: ");
    CHECK_EQ(handled, 1);
    CHECK(handled_comm == comm);

    /* This one is likely to get the freed handle. */
    CHECK_OK(MPI_Comm_free(&comm));
    MPI_Comm successor = duplicate_self();
    CHECK_ERROR(MPIX_Pready(0, request), MPI_ERR_REQUEST, "MPIX_Pready: ");
    CHECK_EQ(handled, 2);
    CHECK_ERROR(handled_code, MPI_ERR_REQUEST, "MPIX_Pready: ");
    CHECK_OK(MPIX_Request_free(&request));
    CHECK_OK(MPI_Comm_free(&successor));
}

static void handler_frees_the_request(void)
{
    MPI_Comm comm = duplicate_self();
    MPIX_Request request;
    set_recorder(comm);
    CHECK_OK(init_send(comm, 0, &request));
    CHECK_OK(MPI_Comm_free(&comm));
    free_in_handler = &request;
    CHECK_ERROR(MPIX_Pready(0, request), MPI_ERR_REQUEST, "MPIX_Pready: ");
    free_in_handler = NULL;
    CHECK(request == MPIX_REQUEST_NULL);
}

/* ThreadSanitizer takes minutes for the million. */
#ifdef __SANITIZE_THREAD__
enum { REFUSALS = 20000 };
#else
enum { REFUSALS = 1000000 };
#endif

static void codes_never_run_out(void)
{
    MPI_Comm comm = duplicate_self();
    MPIX_Request request;
    MPIX_Request unused;
    CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    CHECK_OK(init_send(comm, 0, &request));
    for (int i = 0; i < REFUSALS; i++)
        CHECK(MPIX_Pready(0, request) != MPI_SUCCESS);

    int oldest = MPIX_Cancel(&request);
    for (int i = 0; i < 31; i++) {
        CHECK_ERROR(MPIX_Pready(0, request), MPI_ERR_REQUEST, "MPIX_Pready: ");
        CHECK_ERROR(init_send(comm, -5, &unused), MPI_ERR_TAG, "MPIX_Psend_init: ");
    }
    CHECK_ERROR(oldest, MPI_ERR_REQUEST, "MPIX_Cancel: ");
    CHECK_OK(MPIX_Request_free(&request));
    CHECK_OK(MPI_Comm_free(&comm));
}

static void check_unknown(MPI_Comm comm)
{
    MPIX_Request request;
    set_recorder(comm);
    CHECK_ERROR(init_send(comm, 0, &request), MPI_ERR_COMM, "MPIX_Psend_init: ");
    CHECK_EQ(handled, 1);
    CHECK(handled_comm == comm);
    CHECK_OK(MPI_Comm_free(&comm));
}

static void children_of_unknown_parents(void)
{
    MPI_Comm parent;
    MPI_Comm child;
    MPI_Group group;
    CHECK_OK(UNWRAPPED(PMPI_Comm_dup)(MPI_COMM_WORLD, &parent));
    CHECK_OK(MPI_Comm_dup(parent, &child));
    check_unknown(child);
    CHECK_OK(MPI_Comm_split(parent, 0, 0, &child));
    check_unknown(child);
    CHECK_OK(MPI_Comm_group(parent, &group));
    CHECK_OK(MPI_Comm_create_group(parent, group, 0, &child));
    CHECK_OK(MPI_Group_free(&group));
    check_unknown(child);
    check_unknown(parent);
}

static void one_unknown_side_makes_both_unknown(void)
{
    MPI_Comm local;
    MPI_Comm inter;
    CHECK_OK((test_rank == 0 ? UNWRAPPED(PMPI_Comm_dup) : MPI_Comm_dup)(MPI_COMM_SELF, &local));
    CHECK_OK(MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, 1 - test_rank, 0, &inter));
    check_unknown(inter);
    CHECK_OK(MPI_Comm_free(&local));
}

int main(int argc, char **argv)
{
    /* For fatal.sh: the default handler must end the program and show the text. */
    if (argc == 2 && strcmp(argv[1], "--fatal") == 0) {
        MPIX_Request request;
        test_begin(&argc, &argv, MPI_THREAD_SINGLE);
        MPI_Comm comm = duplicate_self();
        CHECK_OK(init_send(comm, 0, &request));
        CHECK_OK(MPI_Comm_free(&comm));
        MPIX_Pready(0, request);
        return test_end();
    }
    static const struct test_case cases[] = {
        TEST_CASE(handler_outlives_the_communicator),
        TEST_CASE(handler_frees_the_request),
        TEST_CASE(codes_never_run_out),
        TEST_CASE(children_of_unknown_parents),
        TEST_CASE(one_unknown_side_makes_both_unknown),
    };
    return test_main(argc, argv, MPI_THREAD_MULTIPLE, cases, TEST_COUNT(cases));
}
