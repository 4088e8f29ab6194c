/* SPDX-License-Identifier: BSD-3-Clause */
/* What all ranks agree on about an episode, and the model of when partitions arrive. */
#ifndef PARTIX_TEST_PLAN_H
#define PARTIX_TEST_PLAN_H

#include "random/rng.h"

enum { MAX_PAIRS = 6, MAX_PARTITIONS = 1024 };

enum plan_comm { ON_WORLD, ON_DUPLICATE, ON_REVERSED, ON_INTER, ON_SELF, PLAN_COMMS };

struct pair {
    int sender; /* Ranks in MPI_COMM_WORLD. */
    int receiver;
    enum plan_comm comm;
    int tag;
    int send_partitions;
    int receive_partitions;
    int size;
    int rounds; /* With none, both sides are freed without a Start. */
    uint64_t seed;
};

/* Pairs that could match each other are listed in the order of their init calls. */
struct plan {
    int pair_count;
    struct pair pairs[MAX_PAIRS];
    int rounds; /* No pair has more. */
    bool long_lived;
    uint64_t seed;
};

/* Pairs have up to five rounds or, if long-lived, smaller messages and enough rounds for counters
 * of 8 bits to wrap many times. */
struct plan plan_create(uint64_t seed, int ranks, bool long_lived);

/* In such a round ranks sleep at random and start threads. The others run at full speed. */
bool plan_is_lively(const struct plan *plan, int round);

/* In such a round the senders pause part-way, and the receivers check what has arrived. */
bool plan_pauses(const struct plan *plan, int round);

bool pairs_compete(const struct pair *a, const struct pair *b);

/* For a send partition. */
bool pair_marks_before_pause(const struct pair *pair, int round, int partition);

/* For a receive partition: whether all the send partitions that it overlaps are marked by then. */
bool pair_arrives_before_pause(const struct pair *pair, int round, int partition);

#endif
