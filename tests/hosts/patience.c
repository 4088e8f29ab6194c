/* SPDX-License-Identifier: BSD-3-Clause */
/* What must not be taken for a lost peer. Two ranks on two hosts, with PARTIX_PEER_TIMEOUT set. */
#include "faults/notes.h"
#include "support/side.h"

#include <stdlib.h>

enum { PARTITIONS = 4 };

static void shell(const char *command)
{
    CHECK_EQ(system(command), 0); /* NOLINT(cert-env33-c) */
}

static void sleep_timeouts(double count)
{
    const char *timeout = getenv("PARTIX_PEER_TIMEOUT");
    CHECK(timeout);
    test_sleep_us((long)(count * strtod(timeout, NULL) * 1e6));
}

/* Each rank waits in turn: unmatched, and in a round. */
static void a_peer_computes_for_longer_than_the_timeout(void)
{
    struct side side = side_pair(PARTITIONS, SIDE_LARGE);
    for (int round = 0; round < 2; round++) {
        if (test_rank != round)
            sleep_timeouts(1.5);
        side_round(&side, round);
    }
    side_close(&side);
}

/* Both ranks start the round while the link is cut. */
static void round_across_an_outage(struct side *side, uint64_t seed, const char *ready,
                                   const char *cut)
{
    double begin = MPI_Wtime();
    note_leave(ready);
    if (side->sends) {
        note_await(ready, 1);
        shell("\"$TEST_LINK\" cut && { { sleep 0.5; \"$TEST_LINK\" mend; } & }");
        note_leave(cut);
    }
    note_await(cut, 0);
    side_round(side, seed);
    CHECK_MSG(side->sends || MPI_Wtime() - begin > 0.4, "the link was not cut");
}

static void a_short_outage_loses_nothing(void)
{
    struct side side = side_pair(PARTITIONS, SIDE_LARGE);
    round_across_an_outage(&side, 1, "unmet", "first-cut");
    round_across_an_outage(&side, 2, "linked", "second-cut");
    side_close(&side);
}

/* The receiver says nothing until it has requests, and the sender's pings wait behind handshakes
 * that take longer than the timeout to cross. So does the news of the frees, in MPI_Finalize. */
static void control_messages_queue_on_a_slow_link(void)
{
    enum { REQUESTS = 7000 };
    static MPIX_Request requests[REQUESTS];
    static unsigned char bytes[REQUESTS];
    int tag = side_new_tag();
    if (test_rank == 0) {
        shell("\"$TEST_LINK\" slow");
        test_fill(bytes, 0, REQUESTS, 1);
    } else {
        sleep_timeouts(2);
        shell("\"$TEST_LINK\" fast");
    }
    for (int i = 0; i < REQUESTS; i++) {
        requests[i] = side_over(&bytes[i], 1, 1, tag, MPI_INFO_NULL).request;
        CHECK_OK(MPIX_Start(&requests[i]));
        if (test_rank == 0)
            CHECK_OK(MPIX_Pready(0, requests[i]));
    }
    CHECK_OK(MPIX_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE));
    CHECK_PAYLOAD(bytes, 0, REQUESTS, 1);
    test_barrier();
    if (test_rank == 0)
        shell("\"$TEST_LINK\" slow");
    for (int i = 0; i < REQUESTS; i++)
        CHECK_OK(MPIX_Request_free(&requests[i]));
}

/* The whole round soon sits in the sender's socket, and its pings behind that. */
static void data_queues_on_a_slow_link(void)
{
    enum { REQUESTS = 150 };
    static struct side sides[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        sides[i] = side_pair(PARTITIONS, 1024);
        side_round(&sides[i], 1);
    }
    if (test_rank == 0)
        shell("\"$TEST_LINK\" slow");
    for (int i = 0; i < REQUESTS; i++) {
        side_start(&sides[i]);
        side_mark_all(&sides[i], 2);
    }
    for (int i = 0; i < REQUESTS; i++)
        side_finish(&sides[i], 2);
    /* The sender now waits for the receiver to catch up. */
    side_start(&sides[0]);
    CHECK_OK(MPIX_Pbuf_prepare(sides[0].request));
    side_mark_all(&sides[0], 3);
    side_finish(&sides[0], 3);
    for (int i = 0; i < REQUESTS; i++)
        side_close(&sides[i]);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(a_short_outage_loses_nothing),
        TEST_CASE(a_peer_computes_for_longer_than_the_timeout),
        TEST_CASE(control_messages_queue_on_a_slow_link),
        TEST_CASE(data_queues_on_a_slow_link),
    };
    return test_main(argc, argv, MPI_THREAD_FUNNELED, cases, TEST_COUNT(cases));
}
