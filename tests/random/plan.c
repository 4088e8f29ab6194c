/* SPDX-License-Identifier: BSD-3-Clause */
#include "random/plan.h"

enum { SHORT_LIFE = 5, LONG_LIFE = 600, LIVELY_ONE_IN = 32 };

static int common_multiple(int a, int b)
{
    int multiple = a;
    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

/* The intercommunicator joins the even ranks to the odd ones. */
static bool can_use(const struct pair *pair, enum plan_comm comm)
{
    if (comm == ON_INTER)
        return pair->sender % 2 != pair->receiver % 2;
    return comm != ON_SELF || pair->sender == pair->receiver;
}

static void choose_envelope(struct pair *pair, struct rng *rng, int ranks)
{
    pair->sender = rng_below(rng, ranks);
    pair->receiver = rng_below(rng, ranks);
    if (pair->sender == pair->receiver)
        pair->receiver = rng_below(rng, ranks);
    do
        pair->comm = rng_below(rng, PLAN_COMMS);
    while (!can_use(pair, pair->comm));
    pair->tag = rng_below(rng, 2);
}

static void choose_sizes(struct pair *pair, struct rng *rng, bool long_lived)
{
    bool small = long_lived && !rng_one_in(rng, 12);
    pair->send_partitions = rng_magnitude(rng, small ? 5 : long_lived ? 8 : 10);
    pair->receive_partitions =
        rng_one_in(rng, 2) ? pair->send_partitions : rng_magnitude(rng, small ? 5 : 8);

    int wanted = rng_magnitude(rng, small ? 13 : long_lived ? 17 : 20);
    /* Now and then a message is larger than staging takes. */
    if (!long_lived && rng_one_in(rng, 150))
        wanted += 4 << 20;
    int unit = common_multiple(pair->send_partitions, pair->receive_partitions);
    pair->size = rng_one_in(rng, 20) ? 0 : (wanted + unit - 1) / unit * unit;
}

struct plan plan_create(uint64_t seed, int ranks, bool long_lived)
{
    struct rng rng = {seed};
    struct plan plan = {.pair_count = 1 + rng_below(&rng, MAX_PAIRS), .long_lived = long_lived};
    plan.rounds = long_lived ? LONG_LIFE + rng_magnitude(&rng, 12) : SHORT_LIFE;
    for (int i = 0; i < plan.pair_count; i++) {
        struct pair *pair = &plan.pairs[i];
        if (i > 0 && rng_one_in(&rng, 3))
            *pair = plan.pairs[rng_below(&rng, i)];
        else
            choose_envelope(pair, &rng, ranks);
        choose_sizes(pair, &rng, long_lived);
        pair->rounds = rng_below(&rng, plan.rounds + 1);
        pair->seed = rng_next(&rng) >> 1;
    }
    plan.seed = rng_next(&rng);
    return plan;
}

bool plan_is_lively(const struct plan *plan, int round)
{
    return round < SHORT_LIFE || rng_one_in(&(struct rng){plan->seed + round}, LIVELY_ONE_IN);
}

bool plan_pauses(const struct plan *plan, int round)
{
    return rng_one_in(&(struct rng){~plan->seed + round}, plan->long_lived ? 16 : 4);
}

bool pairs_compete(const struct pair *a, const struct pair *b)
{
    return a->sender == b->sender && a->receiver == b->receiver && a->comm == b->comm &&
           a->tag == b->tag;
}

bool pair_marks_before_pause(const struct pair *pair, int round, int partition)
{
    struct rng of_round = {pair->seed + round};
    int run = rng_magnitude(&of_round, 6);
    struct rng of_run = {rng_next(&of_round) + partition / run};
    return !rng_one_in(&of_run, 3);
}

bool pair_arrives_before_pause(const struct pair *pair, int round, int partition)
{
    /* In units that divide both sides' partitions, which also covers an empty message. */
    int begin = partition * pair->send_partitions, end = begin + pair->send_partitions;
    for (int sent = begin / pair->receive_partitions; sent * pair->receive_partitions < end; sent++)
        if (!pair_marks_before_pause(pair, round, sent))
            return false;
    return true;
}
