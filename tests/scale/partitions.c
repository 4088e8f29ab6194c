/* SPDX-License-Identifier: BSD-3-Clause */
/* One pair with very many partitions. */
#include "scale/scale.h"

#include <stdlib.h>

enum { PARTITIONS = 1000000, PARTITION_MOST = 96, FIXED_MOST = 8 * MIB };

struct plan {
    size_t unit; /* bytes of a send partition */
    enum order order;
    bool by_flags;
    int merged; /* send partitions to a receive partition, if more than one */
    void (*poll)(const struct side *side, const int order[], int round);
};

static void poll_each(const struct side *side, const int order[], int round)
{
    for (int i = 0; i < side->partitions; i++)
        side_await(side, order[i], round);
}

static void poll_any(const struct side *side, const int order[], int round)
{
    (void)order;
    bool *reported = scale_array(side->partitions, sizeof *reported);
    for (int left = side->partitions, partition, flag; left > 0; left -= flag) {
        CHECK_OK(MPIX_Parrived_any(side->request, &partition, &flag));
        if (flag) {
            CHECK(partition >= 0 && partition < side->partitions && !reported[partition]);
            reported[partition] = true;
            side_verify(side, partition, round);
        }
    }
    free(reported);
}

/* Returns the bytes that a partition takes, staging included. */
static long run(int count, struct plan plan)
{
    size_t size = count * plan.unit;
    int partitions = test_rank == 1 && plan.merged ? count / plan.merged : count;
    int *order = scale_order(plan.order, partitions);
    unsigned char *buffer = test_alloc(size);
    long before = scale_memory();

    struct side side = side_over(buffer, partitions, size, side_new_tag(), MPI_INFO_NULL);
    MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
    if (plan.by_flags)
        CHECK_OK(MPIX_Prequest_create(side.request, &prequest));
    for (int round = 1; round <= 3; round++) {
        side_start(&side);
        for (int i = 0; side.sends && i < partitions; i++) {
            side_fill(&side, order[i], round);
            CHECK_OK(plan.by_flags ? MPIX_Pready(order[i], prequest)
                                   : MPIX_Pready(order[i], side.request));
        }
        if (!side.sends && plan.poll)
            plan.poll(&side, order, round);
        side_finish(&side, round);
    }

    long growth = scale_memory() - before;
    CHECK_MSG(growth < (long)count * PARTITION_MOST + FIXED_MOST, "a partition takes %ld bytes",
              growth / count);
    side_close(&side);
    free(order);
    return growth / count;
}

static long in_order(int count)
{
    return run(count, (struct plan){.unit = 4});
}

static long empty(int count)
{
    return run(count, (struct plan){.order = SHUFFLED, .poll = poll_each});
}

static long shuffled_and_polled(int count)
{
    return run(count, (struct plan){.unit = 16, .order = SHUFFLED, .poll = poll_each});
}

static long shuffled_into_fewer(int count)
{
    return run(count,
               (struct plan){.unit = 4, .order = SHUFFLED, .merged = 100, .poll = poll_each});
}

static long backward_to_parrived_any(int count)
{
    return run(count, (struct plan){.unit = 4, .order = BACKWARD, .poll = poll_any});
}

static long shuffled_by_flags(int count)
{
    return run(count,
               (struct plan){.unit = 4, .order = SHUFFLED, .by_flags = true, .poll = poll_each});
}

int main(int argc, char **argv)
{
    static const struct scale_case cases[] = {
        SCALE_CASE(in_order, PARTITIONS),
        SCALE_CASE(empty, PARTITIONS),
        SCALE_CASE(shuffled_and_polled, PARTITIONS),
        SCALE_CASE(shuffled_into_fewer, PARTITIONS),
        SCALE_CASE(backward_to_parrived_any, PARTITIONS),
        SCALE_CASE(shuffled_by_flags, PARTITIONS),
    };
    return scale_main(argc, argv, "bytes for each partition", cases, TEST_COUNT(cases));
}
