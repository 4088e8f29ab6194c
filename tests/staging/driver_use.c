/* SPDX-License-Identifier: BSD-3-Clause */
/* What only the emulator can see of partix's use of the driver: how many calls a round makes, and
 * whether a buffer is still open in the peer when it is freed. It takes the arguments of gpu-cases.
 */
#include "emulator.h"
#include "gpu/pair.h"

#include <stdio.h>

enum { MOST_CALLS = 12 };

/* A rank starts, marks and waits for all that it holds. */
static void count_calls(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER];
    MPIX_Request requests[ROLES];
    int count = pair_requests(pair, requests);
    pair_prepare(pair);
    for (int round = 0; round < 3; round++) {
        long before = emulator_calls();
        CHECK_OK(MPIX_Pstart_enqueue(count, requests, gpu.spare_stream));
        if (sender)
            CHECK_OK(MPIX_Pready_enqueue(0, PARTITIONS - 1, sender->request, gpu.spare_stream));
        CHECK_OK(MPIX_Pwait_enqueue(count, requests, gpu.spare_stream));
        long calls = emulator_calls() - before;
        CHECK_CUDA(cudaStreamSynchronize(gpu.spare_stream));
        /* The first round creates an event. */
        if (round > 0 && (calls > MOST_CALLS || calls < 2))
            case_fail("an enqueued round makes %ld driver calls", calls);
        if (round == 2 && sender)
            printf("  an enqueued round makes %ld driver calls\n", calls);
    }
}

/* One side frees its request and its buffer while the other is inside MPI, and keeps its own. */
static void free_first(struct pair *pair)
{
    struct endpoint *leaver = pair->ends[pair->scenario->argument];
    pair_prepare(pair);
    pair_round(pair);
    if (topology == TOPOLOGY_GPU_PEER && emulator_imports() == 0)
        case_fail("no memory of the peer is open");
    if (leaver) {
        endpoint_destroy(leaver);
        pair->ends[leaver->role] = NULL;
    }
    test_barrier();
}

int main(int argc, char **argv)
{
    const struct side block = {.trigger = TRIGGER_BLOCK};
    runner_begin(argc, argv);
    for (int role = 0; role < ROLES; role++)
        scenario_run((struct scenario){"frees", role_names[role], SMALL, block, block,
                                       .body = free_first, .argument = role});
    scenario_run((struct scenario){"frees", "together", SMALL, block, block, .body = NULL});
    scenario_run((struct scenario){"calls", NULL, SMALL, block, block, .body = count_calls});
    scenario_run((struct scenario){"calls", NULL, MEDIUM, block, block, .body = count_calls});
    CHECK_EQ(emulator_frees_while_open(), 0);
    return runner_end();
}
