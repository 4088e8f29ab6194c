/* SPDX-License-Identifier: BSD-3-Clause */
/* How a pair reaches the direct route: by Pbuf_prepare, and with a Prequest on one side only. */
#include "pair.h"

static void round_without_start(struct pair *pair)
{
    for (int role = 0; role < ROLES; role++) {
        if (pair->ends[role]) {
            endpoint_launch(pair->ends[role]);
            endpoint_host_calls(pair->ends[role]);
        }
    }
    for (int role = ROLES - 1; role >= 0; role--)
        if (pair->ends[role])
            endpoint_finish(pair->ends[role]);
}

static void start_all(struct pair *pair)
{
    for (int role = ROLES - 1; role >= 0; role--)
        if (pair->ends[role])
            endpoint_start(pair->ends[role]);
}

static void prepare_after_start(struct pair *pair)
{
    start_all(pair);
    pair_prepare(pair);
    /* A round that a stream has started stays on its route. */
    if (!pair->scenario->send.enqueues_start)
        pair_check_route(pair);
    round_without_start(pair);
    pair_round(pair);
    pair_check_route(pair);
}

static void prepare_before_start(struct pair *pair)
{
    if (topology != TOPOLOGY_CPU_PEER)
        pair_prepare(pair);
    pair_round(pair);
    pair_check_route(pair);
    pair_round(pair);
}

/* Opening the peer's memory would wait for the kernel, which waits for the sender. */
static void prepare_behind_a_waiting_kernel(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    start_all(pair);
    if (receiver)
        endpoint_launch(receiver);
    pair_prepare(pair);
    if (sender) {
        endpoint_launch(sender);
        endpoint_host_calls(sender);
    }
    if (receiver)
        endpoint_finish(receiver);
    if (sender)
        endpoint_finish(sender);
    pair_settle(pair);
}

/* The harness frees both requests, which are linked but have had no round. */
static void prepare_only(struct pair *pair)
{
    if (topology != TOPOLOGY_CPU_PEER)
        pair_prepare(pair);
}

/* One side prepares in vain, and both free. The next pair of that tag must match afresh. */
static void prepare_alone(struct pair *pair)
{
    struct endpoint *eager = pair->ends[pair->scenario->argument];
    if (eager && eager->prequest.device)
        CHECK_OK(MPIX_Pbuf_prepare(eager->request));
    test_barrier();
    for (int role = 0; role < ROLES; role++) {
        if (pair->ends[role]) {
            CHECK_OK(MPIX_Request_free(&pair->ends[role]->request));
            endpoint_init_request(pair->ends[role]);
        }
    }
    pair_settle(pair);
}

static void run(const char *label, void (*body)(struct pair *), uint32_t bytes, struct side send,
                struct side receive)
{
    scenario_run((struct scenario){"prepare", label, bytes, send, receive,
                                   .order = ORDER_SENDER_FIRST, .body = body});
}

void run_routes(void)
{
    const struct side block = {.trigger = TRIGGER_BLOCK}, host = {.trigger = TRIGGER_HOST};
    const struct side enqueued = {.trigger = TRIGGER_ENQUEUE, .enqueues_start = true};
    const struct side sides[][2] = {{block, block}, {block, host}, {host, block}, {host, host}};
    for (int i = 0; i < TEST_COUNT(sides); i++) {
        run("started", prepare_after_start, i % 2 ? MEDIUM : SMALL, sides[i][0], sides[i][1]);
        run("inactive", prepare_before_start, i % 2 ? SMALL : MEDIUM, sides[i][0], sides[i][1]);
    }
    run("started", prepare_after_start, SMALL, enqueued, block);
    run("waiting", prepare_behind_a_waiting_kernel, SMALL, block, block);
    run("unused", prepare_only, SMALL, block, block);
    for (int role = 0; role < ROLES; role++)
        scenario_run((struct scenario){"alone", role_names[role], SMALL, block, block,
                                       .body = prepare_alone, .argument = role});
    run("never", NULL, SMALL, block, host);
}
