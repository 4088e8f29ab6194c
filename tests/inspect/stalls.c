/* SPDX-License-Identifier: BSD-3-Clause */
/* Pairs from rank 0 to rank 1 that stall until the cue. Most then finish, with the right data.
 * reports.py knows them by their tags. */
#include "cue.h"
#include "support/side.h"

#include <signal.h>

/* No route lets a send of this size complete before its receive has started. */
enum { PARTITIONS = 64, LARGE = 2 << 20, SEED = 2 };

enum scene {
    NO_RECEIVER,
    NO_RECEIVER_NOR_MARKS,
    NO_SENDER,
    FEW_GAPS,
    MANY_GAPS,
    DONE,
    SLOW,
    SCENES
};

struct pair {
    struct side side;
    MPIX_Prequest prequest;
    enum scene scene;
    int next; /* of a slow send */
};

static bool is_left_out(enum scene scene, int partition)
{
    if (scene == FEW_GAPS)
        return partition == 2 || partition == 3 || partition == 7 || partition == PARTITIONS - 1;
    return scene == MANY_GAPS ? partition % 2 : scene != NO_RECEIVER && scene != DONE;
}

static bool starts_late(const struct pair *pair)
{
    return pair->side.sends ? pair->scene == NO_SENDER
                            : pair->scene == NO_RECEIVER || pair->scene == NO_RECEIVER_NOR_MARKS;
}

static void mark(const struct pair *pair, int partition)
{
    side_fill(&pair->side, partition, SEED);
    if (pair->prequest.host)
        CHECK_OK(MPIX_Pready(partition, pair->prequest));
    else
        CHECK_OK(MPIX_Pready(partition, pair->side.request));
}

/* The tag is 10 + the scene, or with a Prequest 20 + the scene. */
static struct pair open_pair(enum scene scene, bool with_prequest)
{
    /* A slow send has partitions for minutes, and the two sides of MANY_GAPS count differently. */
    int partitions = scene == SLOW ? 4096 : scene == MANY_GAPS && test_rank == 1 ? 4 : PARTITIONS;
    int tag = (with_prequest ? 20 : 10) + (int)scene;
    size_t size = scene <= NO_RECEIVER_NOR_MARKS ? LARGE : LARGE / 32;
    struct pair pair = {side_open(partitions, size, tag, MPI_COMM_WORLD), .scene = scene};
    if (with_prequest)
        CHECK_OK(MPIX_Prequest_create(pair.side.request, &pair.prequest));
    side_round(&pair.side, 1);
    return pair;
}

static void stall(struct pair *pair)
{
    if (!starts_late(pair))
        side_start(&pair->side);
    for (int i = 0; pair->side.sends && i < PARTITIONS; i++) {
        if (!is_left_out(pair->scene, i))
            mark(pair, i);
    }
}

static void resume(struct pair *pair)
{
    if (starts_late(pair))
        side_start(&pair->side);
    for (int i = pair->next; pair->side.sends && i < pair->side.partitions; i++) {
        if (is_left_out(pair->scene, i))
            mark(pair, i);
    }
}

/* Rank 0 sleeps, and rank 1 is in MPIX_Wait. */
static void linked(void)
{
    struct pair pairs[2 * SCENES];
    for (int i = 0; i < TEST_COUNT(pairs); i++)
        pairs[i] = open_pair(i % SCENES, i >= SCENES);
    test_barrier();
    for (int i = 0; i < TEST_COUNT(pairs); i++)
        stall(&pairs[i]);
    while (test_rank == 0 && !cue_given()) {
        for (int i = SLOW; i < TEST_COUNT(pairs); i += SCENES)
            mark(&pairs[i], pairs[i].next++);
    }
    if (test_rank == 1)
        side_finish(&pairs[FEW_GAPS].side, SEED);
    for (int i = 0; i < TEST_COUNT(pairs); i++)
        resume(&pairs[i]);
    for (int i = 0; i < TEST_COUNT(pairs); i++) {
        side_finish(&pairs[i].side, SEED);
        side_close(&pairs[i].side);
    }
}

static struct side small(int tag)
{
    return side_open(1, SIDE_TINY, tag, MPI_COMM_WORLD);
}

/* The ranks disagree on tags 1 and 2. Only rank 0 starts tag 3, and only rank 1 tag 4.
 * Rank 1 is in MPI_Barrier. */
static void unmatched(void)
{
    struct side sides[4] = {small(1 + test_rank), small(3 + test_rank), small(4 - test_rank)};
    test_barrier();
    for (int i = 0; i < TEST_COUNT(sides); i++) {
        if (i == 2) {
            if (test_rank == 0)
                cue_await();
            CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
            sides[3] = small(2 - test_rank);
        }
        side_start(&sides[i]);
        side_mark_all(&sides[i], SEED);
    }
    for (int i = 0; i < TEST_COUNT(sides); i++) {
        side_finish(&sides[i], SEED);
        side_close(&sides[i]);
    }
}

/* Sends for which rank 1 has no receives. They are left to MPI_Finalize. */
static void crowd(void)
{
    enum { COUNT = 100000 };
    static MPIX_Request requests[COUNT];
    static char byte;
    for (int i = 0; test_rank == 0 && i < COUNT; i++) {
        CHECK_OK(MPIX_Psend_init(&byte, 1, 1, MPI_CHAR, 1, i, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &requests[i]));
        CHECK_OK(MPIX_Start(&requests[i]));
    }
    cue_await();
}

/* Rank 1 receives from a process that is stopped. */
static void stopped(void)
{
    struct side side = small(1);
    int pid = getpid();
    side_round(&side, 1);
    CHECK_OK(MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD));
    test_barrier();
    if (test_rank == 1) {
        CHECK_EQ(kill(pid, SIGSTOP), 0);
        side_start(&side);
    }
    cue_await();
    if (test_rank == 1) {
        CHECK_EQ(kill(pid, SIGCONT), 0);
        side_finish(&side, SEED);
    } else {
        side_round(&side, SEED);
    }
    side_close(&side);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(linked), TEST_CASE(unmatched),
                                             TEST_CASE(crowd), TEST_CASE(stopped)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
