/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls for cost.sh to count: a send to oneself, in partitions of 8 bytes. */
#include "support/side.h"

#include <stdio.h>

enum { PARTITIONS = 1000, ROUNDS = 20 };

/* Callgrind counts inside these two. */
__attribute__((noipa)) static void counted_Start(struct side sides[2])
{
    MPIX_Start(&sides[1].request);
    MPIX_Start(&sides[0].request);
}

__attribute__((noipa)) static void counted_Pready(MPIX_Request request)
{
    for (int i = 0; i < PARTITIONS; i++)
        MPIX_Pready(i, request);
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    struct side sides[] = {side_send(PARTITIONS, PARTITIONS * SIDE_TINY, 0, 0, MPI_COMM_SELF),
                           side_recv(PARTITIONS, PARTITIONS * SIDE_TINY, 0, 0, MPI_COMM_SELF)};
    /* The first round links the pair, and is not counted. */
    side_start(&sides[0]);
    side_start(&sides[1]);
    side_mark_all(&sides[0], 1);
    for (int round = 0; round <= ROUNDS; round++) {
        if (round) {
            counted_Start(sides);
            counted_Pready(sides[0].request);
        }
        side_finish(&sides[1], 1);
        side_finish(&sides[0], 1);
    }
    printf("Start %d\nPready %d\n", 2 * ROUNDS, PARTITIONS * ROUNDS);
    side_close(&sides[0]);
    side_close(&sides[1]);
    return test_end();
}
