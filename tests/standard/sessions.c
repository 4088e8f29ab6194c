/* SPDX-License-Identifier: BSD-3-Clause */
/* A session's communicators go to the MPI library on all ranks, unless MPI_Init came before. */
#include <string.h>

#include <partix-mpi.h>

#include "ring.h"
#include "support/test.h"

static void is_the_librarys(MPI_Request request)
{
    REQUIRE(partix_request_from_mpi(request) == MPIX_REQUEST_NULL);
}

static void is_ours(MPI_Request request)
{
    REQUIRE(partix_request_from_mpi(request) != MPIX_REQUEST_NULL);
}

static MPI_Comm create_world(MPI_Session session, const char *name)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void check_and_free(MPI_Comm comm, void (*inspect)(MPI_Request))
{
    MPI_Comm child;
    MPI_Comm_dup(comm, &child);
    ring_exchange(comm, inspect);
    ring_exchange(child, inspect);
    MPI_Comm_free(&child);
    MPI_Comm_free(&comm);
}

static void mpix_calls_explain(MPI_Comm comm)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPIX_Request request;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int code = MPIX_Psend_init(text, 1, 1, MPI_CHAR, 0, 0, comm, MPI_INFO_NULL, &request);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    REQUIRE(code != MPI_SUCCESS);
    MPI_Error_string(code, text, &length);
    REQUIRE(strstr(text, "MPIX_Psend_init: "));
}

int main(int argc, char **argv)
{
    bool with_world = argc == 2 && strcmp(argv[1], "with-world") == 0;
#ifdef OPEN_MPI
    if (!with_world)
        test_skip("Open MPI 5.0's own partitioned calls crash without MPI_Init");
#endif
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Comm early = create_world(session, "early");
    mpix_calls_explain(early);

    void *memory;
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &memory);
    memset(memory, 1, 1 << 20);

    if (with_world) {
        MPI_Init(&argc, &argv);
        check_and_free(create_world(session, "late"), is_ours);
    }
    check_and_free(early, is_the_librarys);
    MPI_Free_mem(memory);
    if (with_world)
        MPI_Finalize();
    return MPI_Session_finalize(&session);
}
