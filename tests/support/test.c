/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/test.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_SKIPPED = 77 };

int test_rank;
int test_size;

void test_begin(int *argc, char ***argv, int thread_level)
{
    int provided;
    CHECK_OK(MPI_Init_thread(argc, argv, thread_level, &provided));
    CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
    if (provided < thread_level)
        test_skip("the MPI library does not grant the thread level");
}

int test_end(void)
{
    test_context("MPI_Finalize");
    CHECK_OK(MPI_Finalize());
    return EXIT_SUCCESS;
}

void test_skip(const char *reason)
{
    if (test_rank == 0)
        printf("SKIPPED: %s\n", reason);
    int initialized;
    MPI_Initialized(&initialized);
    if (initialized)
        MPI_Finalize();
    exit(EXIT_SKIPPED);
}

static void run_case(const struct test_case *test)
{
    /* Printed first, so that the log of a time-out names the case. */
    if (test_rank == 0) {
        printf("%s\n", test->name);
        fflush(stdout);
    }
    test_context("%s", test->name);
    test->run();
    test_barrier();
}

static const struct test_case *find_case(const char *name, const struct test_case cases[],
                                         int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return &cases[i];
    FAIL("no case is named %s", name);
}

int test_main(int argc, char **argv, int thread_level, const struct test_case cases[], int count)
{
    test_begin(&argc, &argv, thread_level);
    if (argc > 1)
        for (int i = 1; i < argc; i++)
            run_case(find_case(argv[i], cases, count));
    else
        for (int i = 0; i < count; i++)
            run_case(&cases[i]);
    return test_end();
}

void test_barrier(void)
{
    MPI_Request barrier;
    CHECK_OK(MPI_Ibarrier(MPI_COMM_WORLD, &barrier));
    for (int done = 0; !done; sched_yield())
        CHECK_OK(MPI_Test(&barrier, &done, MPI_STATUS_IGNORE));
}

void test_sleep_us(long microseconds)
{
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&left, &left) != 0)
        CHECK_EQ(errno, EINTR);
}

const char *test_route(void)
{
    const char *transports = getenv("PARTIX_UCX_TLS");
    if (transports && strcmp(transports, "tcp,self") == 0)
        return "tcp";
    const char *route = getenv("PARTIX_ROUTE");
    return route ? route : "auto";
}

bool test_route_is(const char *name)
{
    return strcmp(test_route(), name) == 0;
}
