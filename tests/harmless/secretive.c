/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: harmless-secretive MOMENT RANK
 *
 * One rank, or with -1 both, forbids other processes to read its memory. Pairs in both directions
 * must go on. The moments: "unmet", before the ranks' first contact; "between" two rounds;
 * "midway", in the middle of a round.
 */
#include "support/side.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { PARTITIONS = 8, BYTES = 6 << 20, NOBODY = 65534 };

static const char *moment;
static bool hides;

static void reach(const char *now)
{
    test_barrier();
    if (hides && strcmp(moment, now) == 0)
        CHECK_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
    test_barrier();
}

/* The rank that is not `waiting` stays away until the other has finished. */
static void run_round(struct side *side, uint64_t seed, int waiting)
{
    side_start(side);
    for (int step = 0; step < PARTITIONS; step++) {
        int partition = step * 3 % PARTITIONS;
        if (step == PARTITIONS / 2)
            reach(seed > 1 ? "midway" : "");
        if (side->sends)
            side_mark(side, partition, seed);
        else if (step == 0)
            side_await(side, partition, seed);
    }
    if (test_rank != waiting)
        test_barrier();
    side_finish(side, seed);
    if (test_rank == waiting)
        test_barrier();
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    /* Root may read any process. */
    if (getuid() == 0 && (setgid(NOBODY) || setuid(NOBODY) || prctl(PR_SET_DUMPABLE, 1)))
        test_skip("cannot become another user");
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    moment = argv[1];
    hides = strtol(argv[2], NULL, 10) != 1 - test_rank;

    /* The MPI library opens the shared memory that it needs. */
    char bytes[4096] = {0};
    CHECK_OK(MPI_Sendrecv_replace(bytes, sizeof bytes, MPI_BYTE, 1 - test_rank, 0, 1 - test_rank, 0,
                                  MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    reach("unmet");
    struct side sides[2];
    for (int sender = 0; sender < 2; sender++)
        sides[sender] = (test_rank == sender ? side_send : side_recv)(
            PARTITIONS, BYTES, 1 - test_rank, sender, MPI_COMM_WORLD);
    for (int round = 1; round <= 5; round++) {
        run_round(&sides[0], (uint64_t)round, round % 2);
        run_round(&sides[1], (uint64_t)round, round % 2);
        reach("between");
    }
    side_close(&sides[0]);
    side_close(&sides[1]);
    side_settle();
    return test_end();
}
