/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: faults-fallback HARDSHIP MOMENT [RANK]
 *
 * The system withholds something from both ranks, or from one. Pairs in both directions, old and
 * new, must deliver all the same. The moments: "start", before partix starts; "unmet", before the
 * ranks' first contact; "midway", in the middle of a round.
 */
#include "faults/alone.h"
#include "faults/hardship.h"
#include "support/side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTITIONS = 4, SIDES = 6, ROUNDS = 3 };

static const struct hardship *hardship;
static const char *moment;
static bool spared;

static void reach(const char *now)
{
    if (strcmp(moment, now) != 0)
        return;
    test_barrier();
    if (!spared)
        hardship->impose();
    test_barrier();
}

static void open_sides(struct side sides[SIDES])
{
    static const size_t sizes[] = {SIDE_TINY, SIDE_MEDIUM, SIDE_LARGE};
    for (int i = 0; i < SIDES; i++)
        sides[i] = (i % 2 == test_rank ? side_send : side_recv)(
            PARTITIONS, PARTITIONS * sizes[i / 2], 1 - test_rank, side_new_tag(), MPI_COMM_WORLD);
}

static void mark(struct side sides[SIDES], int first, int end, int round)
{
    for (int i = 0; i < SIDES; i++)
        for (int partition = first; sides[i].sends && partition < end; partition++)
            side_mark(&sides[i], partition, round);
}

/* The ranks take turns at being late, so that each has to do the copying at some time. */
static void run_round(struct side sides[SIDES], int round, const char *midway)
{
    for (int i = 0; i < SIDES; i++)
        side_start(&sides[i]);
    mark(sides, 0, PARTITIONS / 2, round);
    reach(midway);
    mark(sides, PARTITIONS / 2, PARTITIONS, round);
    if (round % 2 == test_rank)
        test_sleep_us(5000);
    for (int i = 0; i < SIDES; i++)
        side_finish(&sides[i], round);
}

static void run_rounds(struct side sides[SIDES], const char *midway)
{
    for (int round = 0; round < ROUNDS; round++)
        run_round(sides, round, round == 0 ? midway : "");
    for (int i = 0; test_rank == 0 && i < SIDES; i++)
        printf("%s%c", partix_request_route(sides[i].request), i + 1 < SIDES ? ' ' : '\n');
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 || argc == 4);
    hardship = hardship_named(argv[1]);
    moment = argv[2];
    CHECK(strcmp(moment, "start") == 0 || strcmp(moment, "unmet") == 0 ||
          strcmp(moment, "midway") == 0);
    if (hardship->prepare)
        hardship->prepare();
    alone_begin();
    spared = argc == 4 && strtol(argv[3], NULL, 10) != test_rank;

    reach("start");
    CHECK_OK(MPIX_Init());
    reach("unmet");
    struct side old[SIDES], new[SIDES];
    open_sides(old);
    run_rounds(old, "");
    open_sides(new);
    run_rounds(old, "midway");
    run_rounds(new, "");
    for (int i = 0; i < SIDES; i++) {
        side_close(&old[i]);
        side_close(&new[i]);
    }
    CHECK_OK(MPIX_Finalize());

    if (!spared && hardship->lift)
        hardship->lift();
    return test_end();
}
