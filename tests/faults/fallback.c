/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * usage: faults-fallback HARDSHIP MOMENT [RANK]
 *
 * The system withholds something from both ranks, or from one. Pairs in both directions, old and
 * new, must deliver all the same. The moments: "start", before partix starts; "unmet", before the
 * ranks' first contact; "met", after it; "midway", in the middle of a round.
 */
#include "faults/hardship.h"
#include "support/alone.h"
#include "support/side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTITIONS = 4, SIDES = 6, ROUNDS = 3 };

static const struct hardship *hardship;
static const char *moment;
static bool spared, reached;

static void reach(const char *now)
{
    if (strcmp(moment, now) != 0)
        return;
    reached = true;
    test_barrier();
    if (!spared)
        hardship->impose();
    test_barrier();
}

/* Open MPI's fatal handler would not show the message. */
static void start_or_exit(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int length, code = MPIX_Init();
    if (code == MPI_SUCCESS)
        return;
    CHECK_OK(MPI_Error_string(code, text, &length));
    puts(text);
    _Exit(EXIT_FAILURE);
}

/* Connects the ranks, and takes nothing else. */
static void meet(void)
{
    static char byte;
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    CHECK_OK(MPI_Info_set(info, "partix_route", "network"));
    struct side side = side_over(&byte, 1, 1, side_new_tag(), info);
    side_round(&side, 1);
    CHECK_OK(MPIX_Request_free(&side.request));
    CHECK_OK(MPI_Info_free(&info));
}

/* Pairs of another scale cannot do with the shared memory that earlier ones have. */
static void open_sides(struct side sides[SIDES], size_t scale)
{
    static const size_t sizes[] = {SIDE_TINY, SIDE_MEDIUM, SIDE_LARGE / 3};
    for (int i = 0; i < SIDES; i++)
        sides[i] = (i % 2 == test_rank ? side_send
                                       : side_recv)(PARTITIONS, PARTITIONS * scale * sizes[i / 2],
                                                    1 - test_rank, side_new_tag(), MPI_COMM_WORLD);
}

static void mark(struct side sides[SIDES], int first, int end, int round)
{
    for (int i = 0; i < SIDES; i++)
        for (int partition = first; sides[i].sends && partition < end; partition++)
            side_mark(&sides[i], partition, round);
}

/* The ranks take turns at being late, so that each has to do the copying at some time. */
static void finish_round(struct side sides[SIDES], int round)
{
    if (round % 2 == test_rank)
        test_sleep_us(5000);
    for (int i = 0; i < SIDES; i++)
        side_finish(&sides[i], round);
}

static void start_round(struct side sides[SIDES], int round, const char *midway)
{
    for (int i = 0; i < SIDES; i++)
        side_start(&sides[i]);
    mark(sides, 0, PARTITIONS / 2, round);
    reach(midway);
    mark(sides, PARTITIONS / 2, PARTITIONS, round);
}

static void run_rounds(struct side sides[SIDES], int first)
{
    for (int round = first; round < first + ROUNDS; round++) {
        start_round(sides, round, "");
        finish_round(sides, round);
    }
}

static void use_old_pairs(struct side sides[SIDES])
{
    run_rounds(sides, 0);
    start_round(sides, ROUNDS, "midway");
    finish_round(sides, ROUNDS);
    run_rounds(sides, ROUNDS + 1);
}

/* This leaves only the network, where UCX must not make the refused call either. */
static void send_beyond_staging(void)
{
    struct side side = side_pair(1, 8 << 20);
    side_round(&side, 1);
    CHECK_STR(partix_request_route(side.request), "network");
    side_close(&side);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 || argc == 4);
    hardship = hardship_named(argv[1]);
    moment = argv[2];
    if (hardship->prepare)
        hardship->prepare();
    alone_begin();
    spared = argc == 4 && strtol(argv[3], NULL, 10) != test_rank;

    reach("start");
    start_or_exit();
    reach("unmet");
    if (strcmp(moment, "met") == 0)
        meet();
    reach("met");

    struct side old[SIDES], new[SIDES];
    open_sides(old, 1);
    use_old_pairs(old);
    open_sides(new, 3);
    run_rounds(new, 0);
    for (int i = 0; i < SIDES; i++) {
        CHECK(!hardship->stops_copies ||
              strcmp(partix_request_route(new[i].request), "single-copy") != 0);
        side_close(&old[i]);
        side_close(&new[i]);
    }
    if (hardship->stops_copies)
        send_beyond_staging();
    CHECK_OK(MPIX_Finalize());

    CHECK_MSG(reached, "no moment is named %s", moment);
    if (!spared && hardship->lift)
        hardship->lift();
    return test_end();
}
