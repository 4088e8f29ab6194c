/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults/survivor.h"

#include "faults/notes.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { PARTITIONS = 4, GOOD_ROUNDS = 2, TAG = 7 };

/* A send may complete while it fits in staging, but staging is bounded. */
enum { MOST_ROUNDS_AHEAD = 100 };

static const struct stance stances[] = {
    {"bystander", false, BYSTANDER, BY_WAIT},
    {"unmet-receive", false, UNMET, BY_WAIT},
    {"unmet-send", true, UNMET, BY_WAIT},
    {"unmatched-receive", false, UNMATCHED, BY_TEST},
    {"unmatched-send", true, UNMATCHED, BY_TEST},
    {"next-receive", false, BETWEEN_ROUNDS, BY_PARRIVED},
    {"next-send", true, BETWEEN_ROUNDS, BY_WAIT},
    {"next-prepare", true, BETWEEN_ROUNDS, BY_PREPARE},
    {"half-receive", false, MID_ROUND, BY_WAIT},
    {"half-send", true, MID_ROUND, BY_WAIT},
    {"half-prequest", false, MID_ROUND, BY_PREQUEST},
    {"stream-receive", false, STREAMING, BY_WAIT},
    {"stream-send", true, STREAMING, BY_WAIT},
};

const struct stance *stance_named(const char *name)
{
    for (int i = 0; i < TEST_COUNT(stances); i++)
        if (strcmp(stances[i].name, name) == 0)
            return &stances[i];
    FAIL("no stance is named %s", name);
}

static struct side open_side(const struct stance *stance, bool sends, int peer)
{
    /* Beyond staging, unless that is asked for, and long enough for a death to fall in a copy. */
    size_t stream = test_route_is("staged") ? 1 << 20 : 2 << 20;
    size_t size = PARTITIONS * (stance->moment == STREAMING ? stream : SIDE_MEDIUM);
    struct side side = (sends ? side_send : side_recv)(PARTITIONS, size, peer, TAG, MPI_COMM_WORLD);
    for (int round = 1; stance->moment >= BETWEEN_ROUNDS && round <= GOOD_ROUNDS; round++)
        side_round(&side, round);
    return side;
}

/* Filling would take longer than the transfer, so a stream changes one byte in each page. */
static void stamp(const struct side *side, uint64_t round)
{
    for (size_t at = 0; at < side->size; at += 4096)
        side->buffer[at] = test_byte(round, at);
}

static void check_stamps(const struct side *side, int first, int count, uint64_t round)
{
    size_t size = side->size / PARTITIONS;
    for (size_t at = 0; at < side->size; at += 4096)
        if (at >= first * size && at < (first + count) * size)
            CHECK_PAYLOAD(side->buffer, at, 1, round);
}

static int begin_round(struct side *side, uint64_t round, int marks)
{
    if (side->sends)
        stamp(side, round);
    int code = MPIX_Start(&side->request);
    return code == MPI_SUCCESS && side->sends ? MPIX_Pready_range(0, marks - 1, side->request)
                                              : code;
}

struct side face_survivor(const struct stance *stance, int rank)
{
    if (stance->moment < BETWEEN_ROUNDS)
        return (struct side){.request = MPIX_REQUEST_NULL};
    struct side side = open_side(stance, !stance->sends, rank);
    if (stance->moment != BETWEEN_ROUNDS)
        CHECK_OK(begin_round(&side, GOOD_ROUNDS + 1,
                             stance->moment == MID_ROUND ? PARTITIONS / 2 : PARTITIONS));
    return side;
}

void keep_streaming(struct side *side, uint64_t *round)
{
    int done;
    if (MPIX_Test(&side->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done)
        begin_round(side, GOOD_ROUNDS + 1 + ++*round, PARTITIONS);
}

/* A call that succeeds must have its data. An error here leaves the round for Wait to complete. */
static void wait_in_part(struct side *side, enum waiting waiting, uint64_t round)
{
    if (waiting == BY_PREPARE) {
        CHECK_MSG(MPIX_Pbuf_prepare(side->request) != MPI_SUCCESS, "the receiver never started");
        return;
    }
    MPIX_Prequest prequest = MPIX_PREQUEST_NULL;
    if (waiting == BY_PREQUEST && MPIX_Prequest_create(side->request, &prequest) != MPI_SUCCESS)
        return;
    for (int partition = 0; partition < PARTITIONS; partition++) {
        int arrived = 0, code = MPI_SUCCESS;
        if (waiting == BY_PREQUEST)
            code = MPIX_Parrived_wait(prequest, partition);
        while (waiting == BY_PARRIVED && !arrived && code == MPI_SUCCESS) {
            code = MPIX_Parrived(side->request, partition, &arrived);
            test_sleep_us(100);
        }
        if (code != MPI_SUCCESS)
            return;
        check_stamps(side, partition, 1, round);
    }
}

static int finish_round(struct side *side, enum waiting waiting, uint64_t round)
{
    int done = 0, code = MPI_SUCCESS;
    if (waiting > BY_TEST)
        wait_in_part(side, waiting, round);
    while (waiting == BY_TEST && !done && code == MPI_SUCCESS) {
        code = MPIX_Test(&side->request, &done, MPI_STATUS_IGNORE);
        test_sleep_us(100);
    }
    if (waiting != BY_TEST)
        code = MPIX_Wait(&side->request, MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS)
        check_stamps(side, 0, PARTITIONS, round);
    return code;
}

static void await_loss(void)
{
    note_leave("ready");
    note_await("lost", 0);
    test_sleep_us(20000);
}

void survive(const struct stance *stance)
{
    test_context("%s", stance->name);
    if (stance->moment <= UNMET)
        await_loss();
    while (stance->moment == BYSTANDER)
        test_sleep_us(100000);
    struct side side = open_side(stance, stance->sends, 0);
    if (stance->moment == BETWEEN_ROUNDS)
        await_loss();

    uint64_t round = GOOD_ROUNDS + 1;
    bool pauses = stance->moment == MID_ROUND && stance->sends;
    int code = begin_round(&side, round, pauses ? PARTITIONS / 2 : PARTITIONS);
    if (pauses) {
        CHECK_OK(code);
        await_loss();
        MPIX_Pready_range(PARTITIONS / 2, PARTITIONS - 1, side.request);
    }
    note_leave("ready");

    for (int ahead = 0; code == MPI_SUCCESS;) {
        code = finish_round(&side, stance->waiting, round);
        if (code == MPI_SUCCESS)
            code = begin_round(&side, ++round, PARTITIONS);
        ahead += note_exists("lost", 0);
        CHECK_MSG(ahead < MOST_ROUNDS_AHEAD, "rounds keep succeeding without a peer");
    }

    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_OK(MPI_Error_string(code, text, &length));
    CHECK_MSG(note_exists("losing", 0), "an error before the loss: %s", text);
    printf("%s: %s\n", stance->name, text);
    CHECK(MPIX_Wait(&side.request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    side_close(&side);
}
