/* SPDX-License-Identifier: BSD-3-Clause */
#include "random/census.h"

#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const routes[] = {"staged", "single-copy", "mapped", "network"};
static uint64_t rounds[TEST_COUNT(routes)];

void census_count(MPIX_Request request)
{
    const char *taken = partix_request_route(request);
    int route = 0;
    while (route < TEST_COUNT(routes) && strcmp(routes[route], taken) != 0)
        route++;
    CHECK_MSG(route < TEST_COUNT(routes), "a round took the route %s", taken);
    rounds[route]++;
}

uint64_t census_print(void)
{
    uint64_t all[TEST_COUNT(routes)], sum = 0;
    CHECK_OK(MPI_Allreduce(rounds, all, TEST_COUNT(routes), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD));
    for (int route = 0; route < TEST_COUNT(routes); route++) {
        if (test_rank == 0)
            printf("rounds: %s %" PRIu64 "\n", routes[route], all[route]);
        sum += all[route];
    }
    return sum;
}
