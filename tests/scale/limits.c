/* SPDX-License-Identifier: BSD-3-Clause */
/* The last value that each limit admits, and the first that it refuses. No data moves. */
#include "support/side.h"

#include <limits.h>
#include <sys/resource.h>

static char buffer[1];

static int init(int partitions, MPI_Count count, MPI_Datatype type, int tag)
{
    MPIX_Request request = MPIX_REQUEST_NULL;
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    int code = MPIX_Precv_init(buffer, partitions, count, type, 0, tag, MPI_COMM_SELF,
                               MPI_INFO_NULL, &request);
    CHECK_EQ(request != MPIX_REQUEST_NULL, code == MPI_SUCCESS);
    if (request)
        CHECK_OK(MPIX_Request_free(&request));
    return code;
}

static void message_size(void)
{
    const MPI_Count most = (MPI_Count)1 << 62;
    CHECK_OK(init(1, most, MPI_BYTE, 0));
    CHECK_ERROR(init(1, most + 1, MPI_BYTE, 0), MPI_ERR_COUNT, "limit");
    CHECK_ERROR(init(1, INT64_MAX, MPI_BYTE, 0), MPI_ERR_COUNT, "limit");
    CHECK_ERROR(init(2, INT64_MAX / 2 + 1, MPI_BYTE, 0), MPI_ERR_COUNT, "overflows");
    CHECK_OK(init(1, most / 8, MPI_DOUBLE, 0));
    CHECK_ERROR(init(1, INT64_MAX / 8 + 1, MPI_DOUBLE, 0), MPI_ERR_COUNT, "overflows");
}

static void message_extent(void)
{
    MPI_Datatype sparse;
    CHECK_OK(MPI_Type_create_resized(MPI_BYTE, 0, (MPI_Aint)1 << 40, &sparse));
    CHECK_OK(MPI_Type_commit(&sparse));
    CHECK_OK(init(1, 1 << 23, sparse, 0));
    CHECK_ERROR(init(1, (1 << 23) + 1, sparse, 0), MPI_ERR_COUNT, "overflows");
    CHECK_OK(MPI_Type_free(&sparse));
}

static void tags(void)
{
    int *highest, found;
    CHECK_OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highest, &found));
    CHECK_OK(init(1, 1, MPI_BYTE, *highest));
    if (*highest < INT_MAX)
        CHECK_ERROR(init(1, 1, MPI_BYTE, *highest + 1), MPI_ERR_TAG, "outside");
}

static void partitions_past_memory(void)
{
    struct rlimit usual, tight;
    CHECK_EQ(getrlimit(RLIMIT_DATA, &usual), 0);
    tight = (struct rlimit){1L << 30, usual.rlim_max};
    CHECK_EQ(setrlimit(RLIMIT_DATA, &tight), 0);
    CHECK_ERROR(init(INT_MAX, 0, MPI_BYTE, 0), MPI_ERR_NO_MEM, "out of memory");
    CHECK_OK(init(10000000, 0, MPI_BYTE, 0));
    CHECK_EQ(setrlimit(RLIMIT_DATA, &usual), 0);
}

static void deeply_nested_types(void)
{
    MPI_Datatype type, inner;
    CHECK_OK(MPI_Type_vector(2, 1, 2, MPI_BYTE, &type));
    for (int depth = 0; depth < 1000; depth++) {
        inner = type;
        CHECK_OK(MPI_Type_create_resized(inner, 0, 4 + depth, &type));
        CHECK_OK(MPI_Type_free(&inner));
    }
    CHECK_OK(MPI_Type_commit(&type));
    CHECK_OK(init(1, 1, type, 0));
    CHECK_OK(MPI_Type_free(&type));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(message_size),           TEST_CASE(message_extent),      TEST_CASE(tags),
        TEST_CASE(partitions_past_memory), TEST_CASE(deeply_nested_types),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
