/* SPDX-License-Identifier: BSD-3-Clause */
/* A ring over several hosts: the routes that it takes, and the connections that it needs. */
#include "faults/caller.h"
#include "support/interpose.h"
#include "support/side.h"

#include <stdatomic.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

enum { PARTITIONS = 6, ROUNDS = 5, NAME_SIZE = 64 };

static atomic_int endpoints;

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    endpoints += CALLED_BY_PARTIX();
    return NEXT(ucp_ep_create)(worker, params, ep_p);
}

static bool is_on_this_host(int rank, int from)
{
    char own[NAME_SIZE] = "", theirs[NAME_SIZE];
    CHECK_EQ(gethostname(own, NAME_SIZE - 1), 0);
    CHECK_OK(MPI_Sendrecv(own, NAME_SIZE, MPI_CHAR, from, 0, theirs, NAME_SIZE, MPI_CHAR, rank, 0,
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    return strcmp(own, theirs) == 0;
}

static void exchange(size_t partition_size, const int neighbours[2], const bool local[2])
{
    struct side sides[4];
    int tag = side_new_tag();
    for (int i = 0; i < 4; i++)
        sides[i] = (i < 2 ? side_recv : side_send)(PARTITIONS, PARTITIONS * partition_size,
                                                   neighbours[i % 2], tag, MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 4; i++) {
            side_start(&sides[i]);
            side_mark_all(&sides[i], round + test_rank);
        }
        for (int i = 0; i < 4; i++)
            side_finish(&sides[i], round + (i < 2 ? neighbours[i] : test_rank));
    }
    for (int i = 0; i < 4; i++) {
        CHECK_STR(partix_request_route(sides[i].request), local[i % 2] ? "staged" : "network");
        side_close(&sides[i]);
    }
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    CHECK(test_size > 3);
    int neighbours[] = {(test_rank + 1) % test_size, (test_rank + test_size - 1) % test_size};
    bool local[] = {is_on_this_host(neighbours[0], neighbours[1]),
                    is_on_this_host(neighbours[1], neighbours[0])};
    CHECK_MSG(local[0] != local[1], "each host must have two ranks");
    CHECK_EQ(endpoints, 0);

    exchange(SIDE_TINY, neighbours, local);
    exchange(SIDE_MEDIUM, neighbours, local);
    exchange(SIDE_LARGE, neighbours, local);
    test_end();
    CHECK_EQ(endpoints, 2);
    return 0;
}
