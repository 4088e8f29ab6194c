/* SPDX-License-Identifier: BSD-3-Clause */
/* cudaMemcpy and cudaMemset may return before they have written device memory. A host call that
 * follows must not overtake them. */
#include "pair.h"

#include <stdlib.h>

static void copy_then_mark(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    uint32_t bytes = pair->scenario->bytes;
    unsigned char *source = malloc(bytes);
    CHECK(source);
    for (int round = 0; round < 4; round++) {
        if (receiver && kernels_reach(receiver->side.memory))
            CHECK_CUDA(cudaMemset(receiver->buffer.data, TEST_BLANK, bytes));
        if (receiver)
            endpoint_start(receiver);
        if (sender && !kernels_reach(sender->side.memory)) {
            endpoint_start(sender);
            endpoint_host_calls(sender);
        } else if (sender) {
            endpoint_start(sender);
            test_fill(source, 0, bytes, sender->round);
            CHECK_CUDA(cudaMemcpy(sender->buffer.data, source, bytes, cudaMemcpyHostToDevice));
            CHECK_OK(MPIX_Pready_range(0, PARTITIONS - 1, sender->request));
        }
        for (int role = ROLES - 1; role >= 0; role--) {
            if (pair->ends[role]) {
                endpoint_wait(pair->ends[role]);
                endpoint_check(pair->ends[role]);
            }
        }
    }
    free(source);
}

void run_copies(void)
{
    /* Memory from a pool comes last: for it, partix changes a flag of the whole context. */
    static const enum memory memories[] = {MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_ASYNC};
    for (int i = 0; i < TEST_COUNT(memories); i++) {
        const struct side host = {.memory = memories[i], .trigger = TRIGGER_HOST};
        const struct side flags = {.memory = memories[i], .trigger = TRIGGER_FLAGS};
        scenario_run((struct scenario){"memcpy", NULL, SMALL, host, host, .body = copy_then_mark});
        scenario_run(
            (struct scenario){"memcpy", NULL, SMALL, flags, flags, .body = copy_then_mark});
    }
}
