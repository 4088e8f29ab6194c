/* SPDX-License-Identifier: BSD-3-Clause */
/* A sender and a receiver, placed on the ranks as the topology says. */
#ifndef PARTIX_TEST_GPU_PAIR_H
#define PARTIX_TEST_GPU_PAIR_H

#include "endpoint.h"

/* SMALL fits every memory kind. LARGE is beyond what the staged host route takes. Each is a
 * multiple of PARTITIONS * SHAPE_UNIT. */
enum {
    PARTITIONS = 4,
    SMALL = PARTITIONS * SHAPE_UNIT,
    MEDIUM = 64 * SMALL,
    LARGE = 704 * SMALL,
};

/* After this many rounds a pair has settled on its route. */
enum { SETTLING_ROUNDS = 4 };

enum order {
    ORDER_RECEIVER_FIRST, /* the receiver's kernel spins before the sender marks */
    ORDER_SENDER_FIRST,   /* no two kernels of a rank need to run at once */
    ORDER_LATE_RECEIVER,  /* all is marked before the receiver starts */
};

/* The ends that this rank holds. The other is null. */
struct pair {
    struct endpoint *ends[ROLES];
    const struct scenario *scenario;
};

struct scenario {
    const char *group;
    const char *label; /* tells cases with equal sides apart; may be null */
    uint32_t bytes;
    struct side send, receive; /* no partitions means PARTITIONS */
    enum order order;
    bool late_sender;                /* the body inits the sender's request */
    void (*body)(struct pair *pair); /* null: rounds on the first route, then on the settled one */
    int argument;                    /* for the body */
};

/* Runs it as a case. Against a CPU rank that is two cases, with either side replaced. */
void scenario_run(struct scenario scenario);

void pair_round(struct pair *pair);

/* The first rounds, in step, then one more after which the route is checked. */
void pair_settle(struct pair *pair);

/* Lists this rank's requests, and returns their number. */
int pair_requests(const struct pair *pair, MPIX_Request requests[ROLES]);
void pair_prepare(struct pair *pair);

/* Fails the case unless the pair is on the route that it should end on. */
void pair_check_route(struct pair *pair);

/* The groups of cases. */
void run_copies(void);
void run_routes(void);
void run_transfers(void);
void run_loops(void);
void run_misuse(void);
void run_deadlocks(void);
void run_memory_kinds(void);
void run_endurance(void);

#endif
