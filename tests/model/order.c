/* SPDX-License-Identifier: BSD-3-Clause */
/* match.pml decides matches in plain arrays. This test checks that the linked lists and runs of
 * tombstones in src/pair/match.c follow the same rule, on random sequences of calls. */
#include "pair/match.h"
#include "random/rng.h"
#include "support/test.h"
#include "transport/transport.h"

#include <string.h>

enum { SENDS, RECEIVES, INITS = 12, SEQUENCES = 100000 };

struct init {
    enum { OPEN, STARTED, WITHDRAWN } fate;
    struct match_entry *entry;
    struct init *partner, *expected;
};

static struct side {
    struct init inits[INITS], *queue[INITS];
    int made, length;
} sides[2];

void transport_abort_job(const char *format, ...)
{
    FAIL("%s", format);
}

static void on_match(void *send, void *receive)
{
    struct init *init = send;
    CHECK(!init->partner);
    init->partner = receive;
}

static void discard(struct side *side, int at)
{
    for (side->length--; at < side->length; at++)
        side->queue[at] = side->queue[at + 1];
}

static void apply_the_rule(void)
{
    for (int at = 0; at < sides[SENDS].length && at < sides[RECEIVES].length;) {
        struct init *send = sides[SENDS].queue[at], *receive = sides[RECEIVES].queue[at];
        if (send->fate == OPEN || receive->fate == OPEN) {
            at++;
            continue;
        }
        if (send->fate == STARTED && receive->fate == STARTED)
            send->expected = receive;
        if (send->fate == WITHDRAWN || receive->fate == STARTED)
            discard(&sides[SENDS], at);
        if (receive->fate == WITHDRAWN || send->fate == STARTED)
            discard(&sides[RECEIVES], at);
    }
}

static void add(int kind)
{
    struct side *side = &sides[kind];
    struct init *init = &side->inits[side->made++];
    side->queue[side->length++] = init;
    init->entry = match_add(&(struct match_key){0}, kind == SENDS ? (uint64_t)side->made : 0);
}

static void decide(int kind, int index, bool withdraws)
{
    struct init *init = &sides[kind].inits[index];
    if (init->fate != OPEN)
        return;
    if (kind == SENDS)
        CHECK(match_find_send(0, (uint64_t)index + 1) == init->entry);
    init->fate = withdraws ? WITHDRAWN : STARTED;
    if (withdraws)
        match_withdraw(init->entry, on_match);
    else
        match_start(init->entry, init, on_match);
    apply_the_rule();
    for (int i = 0; i < INITS; i++)
        CHECK(sides[SENDS].inits[i].partner == sides[SENDS].inits[i].expected);
}

/* match_close would free the sends that still wait, so receives come for them. */
static void serve_the_rest(void)
{
    for (int kind = SENDS; kind <= RECEIVES; kind++) {
        for (int index = 0; index < sides[kind].made; index++)
            decide(kind, index, true);
    }
    struct init last;
    for (int at = 0; at < sides[SENDS].length; at++) {
        if (sides[SENDS].queue[at]->fate == STARTED) {
            match_start(match_add(&(struct match_key){0}, 0), &last, on_match);
            CHECK(sides[SENDS].queue[at]->partner == &last);
            sides[SENDS].queue[at]->partner = NULL;
        }
    }
    match_close();
}

static void the_code_follows_the_rule(void)
{
    for (uint64_t seed = 0; seed < SEQUENCES; seed++) {
        test_context("seed %d", (int)seed);
        struct rng rng = {seed};
        int lead = 1 + rng_below(&rng, 7);
        int withdrawals[2] = {rng_below(&rng, 9), rng_below(&rng, 9)};
        memset(sides, 0, sizeof sides);
        for (int step = 0; step < 8 * INITS; step++) {
            int kind = rng_below(&rng, 8) < lead ? SENDS : RECEIVES, made = sides[kind].made;
            if (made < INITS && (!made || rng_one_in(&rng, 3)))
                add(kind);
            else if (made == INITS && rng_one_in(&rng, 4)) /* which must change no match */
                match_forget((struct comm_id){{0}}, 0, kind == SENDS);
            else
                decide(kind, rng_below(&rng, made), rng_below(&rng, 8) < withdrawals[kind]);
        }
        serve_the_rest();
    }
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {TEST_CASE(the_code_follows_the_rule)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
