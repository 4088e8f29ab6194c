/* SPDX-License-Identifier: BSD-3-Clause */
/* The public header, from C++. */
#include "semantics/overloads.h"

static void prequests_compare_and_copy()
{
    side sides[] = {side_pair(1, SIDE_TINY), side_pair(1, SIDE_TINY)};
    MPIX_Prequest first, second;
    CHECK_OK(MPIX_Prequest_create(sides[0].request, &first));
    CHECK_OK(MPIX_Prequest_create(sides[1].request, &second));

    MPIX_Prequest copy = first;
    CHECK(copy == first && copy != second && copy != MPIX_PREQUEST_NULL);
    CHECK_OK(MPIX_Prequest_free(&copy));
    CHECK(copy == MPIX_PREQUEST_NULL);

    /* The second Prequest dies with its request. */
    side_close(&sides[0]);
    side_close(&sides[1]);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(round_through_each_handle),
        TEST_CASE(prequests_compare_and_copy),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
