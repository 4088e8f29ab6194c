/* SPDX-License-Identifier: BSD-3-Clause */
/* Pairs with one tag on different communicators never cross, whichever call made them. */
#include "support/test.h"

#ifdef TEST_STANDARD_NAMES
#include <partix-mpi.h>
#endif

enum { MAX_COMMS = 64, MAX_RANKS = 8, TAG = 7 };

/* Every rank has the same number of entries. Those that it is no member of are null. */
static MPI_Comm comms[MAX_COMMS];
static int comm_count;

static MPI_Comm *next_comm(void)
{
    CHECK(comm_count < MAX_COMMS);
    comms[comm_count] = MPI_COMM_NULL;
    return &comms[comm_count++];
}

static int peer_count(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return 0;
    int inter;
    int size;
    CHECK_OK(MPI_Comm_test_inter(comm, &inter));
    CHECK_OK(inter ? MPI_Comm_remote_size(comm, &size) : MPI_Comm_size(comm, &size));
    return size;
}

static int rank_in(MPI_Comm comm)
{
    int rank;
    CHECK_OK(MPI_Comm_rank(comm, &rank));
    return rank;
}

static int message(int comm, int from, int to)
{
    return (comm * MAX_RANKS + from) * MAX_RANKS + to;
}

/* All to all on every communicator. Receives are made in the opposite order to sends, so two
 * communicators with one id would swap their messages. */
static void exchange(void)
{
    static int sent[MAX_COMMS][MAX_RANKS];
    static int received[MAX_COMMS][MAX_RANKS];
    static api_request requests[2 * MAX_COMMS * MAX_RANKS];
    int count = 0;

    CHECK(test_size <= MAX_RANKS);
    for (int c = 0; c < comm_count; c++)
        for (int peer = 0; peer < peer_count(comms[c]); peer++) {
            sent[c][peer] = message(c, rank_in(comms[c]), peer);
            CHECK_OK(API(Psend_init)(&sent[c][peer], 1, 1, MPI_INT, peer, TAG, comms[c],
                                     MPI_INFO_NULL, &requests[count++]));
        }
    int sends = count;
    for (int c = comm_count - 1; c >= 0; c--)
        for (int peer = 0; peer < peer_count(comms[c]); peer++) {
            received[c][peer] = -1;
            CHECK_OK(API(Precv_init)(&received[c][peer], 1, 1, MPI_INT, peer, TAG, comms[c],
                                     MPI_INFO_NULL, &requests[count++]));
        }

    CHECK_OK(API(Startall)(count, requests));
    for (int i = 0; i < sends; i++)
        CHECK_OK(API(Pready)(0, requests[i]));
    static MPI_Status statuses[2 * MAX_COMMS * MAX_RANKS];
    CHECK_OK(API(Waitall)(count, requests, statuses));

    for (int c = 0; c < comm_count; c++)
        for (int peer = 0; peer < peer_count(comms[c]); peer++)
            CHECK_EQ(received[c][peer], message(c, peer, rank_in(comms[c])));
    for (int i = 0; i < count; i++) {
#ifdef TEST_STANDARD_NAMES
        CHECK(partix_request_from_mpi(requests[i]) != MPIX_REQUEST_NULL);
#endif
        CHECK_OK(API(Request_free)(&requests[i]));
    }
}

/* Makes each communicator twice, and tries them all beside the predefined ones. */
static void check(void (*make)(void))
{
    comm_count = 0;
    *next_comm() = MPI_COMM_WORLD;
    *next_comm() = MPI_COMM_SELF;
    make();
    make();
    exchange();
    for (int c = 2; c < comm_count; c++)
        if (comms[c] != MPI_COMM_NULL)
            CHECK_OK(MPI_Comm_free(&comms[c]));
}

/* The ranks first, first + stride and so on. */
static MPI_Group world_range(int first, int stride)
{
    MPI_Group world;
    MPI_Group group;
    int range[1][3] = {{first, test_size - 1, stride}};
    CHECK_OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
    CHECK_OK(MPI_Group_range_incl(world, 1, range, &group));
    CHECK_OK(MPI_Group_free(&world));
    return group;
}

static void make_duplicates(void)
{
    MPI_Comm *parent = next_comm();
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, parent));
    CHECK_OK(MPI_Comm_dup(*parent, next_comm()));
    CHECK_OK(MPI_Comm_dup_with_info(*parent, MPI_INFO_NULL, next_comm()));
    CHECK_OK(MPI_Comm_dup(MPI_COMM_SELF, next_comm()));
}

/* Ranks complete them in different orders. */
static void make_nonblocking(void)
{
    MPI_Request requests[2];
    CHECK_OK(MPI_Comm_idup(MPI_COMM_WORLD, next_comm(), &requests[0]));
    CHECK_OK(MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, next_comm(), &requests[1]));
    CHECK_OK(MPI_Wait(&requests[test_rank % 2], MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Wait(&requests[1 - test_rank % 2], MPI_STATUS_IGNORE));
    MPI_Comm parent = comms[comm_count - 1];
    CHECK_OK(MPI_Comm_split(parent, 0, 0, next_comm()));
}

/* Rank 0 is left out first, and must still agree on the ids that follow. */
static void make_subsets(void)
{
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, test_rank == 0 ? MPI_UNDEFINED : 1, 0, next_comm()));
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, -test_rank, next_comm()));
    CHECK_OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -test_rank, MPI_INFO_NULL,
                                 next_comm()));
    MPI_Group rest = world_range(1, 1);
    CHECK_OK(MPI_Comm_create(MPI_COMM_WORLD, rest, next_comm()));
    CHECK_OK(MPI_Group_free(&rest));
}

/* Only members make these calls, so the ranks make different numbers of them. */
static void make_from_groups(void)
{
    for (int first = 1; first >= 0; first--) {
        MPI_Group group = world_range(first, 1);
        MPI_Comm *with_parent = next_comm();
        MPI_Comm *without = next_comm();
        if (test_rank >= first) {
            CHECK_OK(MPI_Comm_create_group(MPI_COMM_WORLD, group, TAG, with_parent));
            CHECK_OK(MPI_Comm_create_from_group(group, "partix", MPI_INFO_NULL,
                                                MPI_ERRORS_ARE_FATAL, without));
        }
        CHECK_OK(MPI_Group_free(&group));
    }
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, next_comm()));
}

static void make_topologies(void)
{
    int dims[2] = {0, 0};
    MPI_Comm *grid = next_comm();
    CHECK_OK(MPI_Dims_create(test_size, 2, dims));
    CHECK_OK(MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 1}, 1, grid));
    CHECK_OK(MPI_Cart_sub(*grid, (int[]){1, 0}, next_comm()));
    CHECK_OK(MPI_Cart_sub(*grid, (int[]){0, 1}, next_comm()));
    CHECK_OK(MPI_Graph_create(MPI_COMM_WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, next_comm()));

    int one = 1;
    int left = (test_rank + test_size - 1) % test_size;
    int right = (test_rank + 1) % test_size;
    CHECK_OK(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &test_rank, &one, &right, &one, MPI_INFO_NULL,
                                   0, next_comm()));
    CHECK_OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &left, &one, 1, &right, &one,
                                            MPI_INFO_NULL, 0, next_comm()));
}

static void make_intercomms(void)
{
    int side = test_rank % 2;
    MPI_Comm *half = next_comm();
    CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, side, 0, half));
    MPI_Comm *one_sided = next_comm();
    if (side == 0)
        CHECK_OK(MPI_Comm_dup(*half, one_sided));

    MPI_Comm *inter = next_comm();
    MPI_Request request;
    CHECK_OK(MPI_Intercomm_create(*half, 0, MPI_COMM_WORLD, 1 - side, TAG, inter));
    CHECK_OK(MPI_Comm_dup(*inter, next_comm()));
    CHECK_OK(MPI_Comm_idup(*inter, next_comm(), &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Comm_split(*inter, 0, -test_rank, next_comm()));
    CHECK_OK(MPI_Intercomm_merge(*inter, 1 - side, next_comm()));
}

static void make_intercomm_from_groups(void)
{
    MPI_Group local = world_range(test_rank % 2, 2);
    MPI_Group remote = world_range(1 - test_rank % 2, 2);
    CHECK_OK(MPI_Intercomm_create_from_groups(local, 0, remote, 0, "partix", MPI_INFO_NULL,
                                              MPI_ERRORS_ARE_FATAL, next_comm()));
    CHECK_OK(MPI_Group_free(&local));
    CHECK_OK(MPI_Group_free(&remote));
}

static void duplicates(void)
{
    check(make_duplicates);
}

static void nonblocking(void)
{
    check(make_nonblocking);
}

/* As a library does that carries a communicator of its own along. */
static int copy_by_duplicating(MPI_Comm comm, int key, void *inner, void *value, void *copy,
                               int *copied)
{
    (void)comm, (void)key, (void)value, (void)copy;
    MPI_Comm other;
    CHECK_OK(MPI_Comm_dup(*(MPI_Comm *)inner, &other));
    *copied = 0;
    return MPI_Comm_free(&other);
}

static void make_nested(void)
{
    int key;
    MPI_Comm *inner = next_comm();
    MPI_Comm *outer = next_comm();
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, inner));
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, outer));
    CHECK_OK(MPI_Comm_create_keyval(copy_by_duplicating, MPI_COMM_NULL_DELETE_FN, &key, inner));
    CHECK_OK(MPI_Comm_set_attr(*outer, key, NULL));
    CHECK_OK(MPI_Comm_dup(*outer, next_comm()));
    CHECK_OK(MPI_Comm_free_keyval(&key));
}

static void duplicate_within_a_duplicate(void)
{
    check(make_nested);
}

static void subsets(void)
{
    check(make_subsets);
}

static void from_groups(void)
{
    check(make_from_groups);
}

static void topologies(void)
{
    check(make_topologies);
}

static void intercomms(void)
{
    check(make_intercomms);
}

static void intercomm_from_groups(void)
{
    check(make_intercomm_from_groups);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(duplicates),
        TEST_CASE(nonblocking),
        TEST_CASE(duplicate_within_a_duplicate),
        TEST_CASE(subsets),
        TEST_CASE(from_groups),
        TEST_CASE(topologies),
        TEST_CASE(intercomms),
        TEST_CASE(intercomm_from_groups),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
