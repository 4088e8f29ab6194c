/* SPDX-License-Identifier: BSD-3-Clause */
/* The route that a pair takes. Without this, "on every route" could mean one route six times. */
#include "properties/process.h"
#include "support/side.h"

static const char *route_of(const struct side *side)
{
    return partix_request_route(native_request(side->request));
}

static void check_route(struct side side, const char *expected)
{
    side_round(&side, 1);
    CHECK_STR(route_of(&side), expected);
    side_round(&side, 2);
    CHECK_STR(route_of(&side), expected);
    side_close(&side);
}

static struct side open_with(size_t size, enum test_memory memory, const char *route)
{
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    CHECK_OK(MPI_Info_set(info, "partix_route", route));
    struct side side = side_over(test_alloc_kind(size, memory), 4, size, side_new_tag(), info);
    CHECK_OK(MPI_Info_free(&info));
    return side;
}

static void forced_route_of(size_t partition_size)
{
    check_route(side_pair(4, partition_size), test_route_is("tcp") ? "network" : test_route());
}

static void the_forced_route_is_taken(void)
{
    if (test_route_is("single-copy") && !process_can_read_peer())
        test_skip("the kernel does not let the ranks read each other's memory");
    side_for_each_size(forced_route_of);
}

static void the_automatic_choice(void)
{
    enum { BEYOND_STAGING = 8 << 20, LARGE = 2 << 20 };
    check_route(open_with(64, TEST_MALLOC, "auto"), "staged");
    check_route(open_with(LARGE, TEST_MALLOC, "auto"), "staged");
    check_route(open_with(LARGE, TEST_ALLOC_MEM, "auto"), "mapped");
    if (process_can_read_peer()) {
        check_route(open_with(BEYOND_STAGING, TEST_MALLOC, "auto"), "single-copy");
        check_route(open_with(BEYOND_STAGING, test_rank ? TEST_MALLOC : TEST_ALLOC_MEM, "auto"),
                    "single-copy");
    }
}

static void info_overrides_the_setting(void)
{
    check_route(open_with(64, TEST_MALLOC, "network"), "network");
    check_route(open_with(1 << 20, TEST_MALLOC, " Staged "), "staged");
    check_route(open_with(64, TEST_ALLOC_MEM, "MAPPED"), "mapped");
}

static void a_route_that_cannot_work_gives_way(void)
{
    check_route(open_with(64, TEST_MALLOC, "mapped"), "staged");
}

static void a_bad_info_value_is_refused(void)
{
    MPI_Info info;
    api_request request;
    CHECK_OK(MPI_Info_create(&info));
    CHECK_OK(MPI_Info_set(info, "partix_route", "pigeon"));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    int code = API(Psend_init)(NULL, 1, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, info, &request);
    CHECK_ERROR(code, MPI_ERR_INFO_VALUE, "partix_route");
    CHECK_ERROR(code, MPI_ERR_INFO_VALUE, "pigeon");
    CHECK_OK(MPI_Info_free(&info));
}

static void no_route_without_a_peer(void)
{
    check_route(side_send(2, 64, MPI_PROC_NULL, 0, MPI_COMM_WORLD), "none");

    struct side unmatched = side_send(2, 64, 1 - test_rank, side_new_tag(), MPI_COMM_WORLD);
    CHECK_STR(route_of(&unmatched), "none");
    side_close(&unmatched);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(the_forced_route_is_taken),   TEST_CASE(the_automatic_choice),
        TEST_CASE(info_overrides_the_setting),  TEST_CASE(a_route_that_cannot_work_gives_way),
        TEST_CASE(a_bad_info_value_is_refused), TEST_CASE(no_route_without_a_peer),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
