/* SPDX-License-Identifier: BSD-3-Clause */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void barrier(const char *step)
{
    case_step("the barrier %s", step);
    test_barrier();
}

static void send_all(struct endpoint *sender)
{
    endpoint_launch(sender);
    endpoint_host_calls(sender);
}

/* Whatever waits behind a spinning kernel is enqueued after the marks that the kernel awaits: two
 * streams may share a hardware queue. */
void pair_round(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    enum order order = pair->scenario->order;

    if (receiver && order != ORDER_LATE_RECEIVER)
        endpoint_start(receiver);
    if (sender)
        endpoint_start(sender);
    if (sender && order != ORDER_RECEIVER_FIRST) {
        send_all(sender);
        endpoint_synchronize(sender);
    }
    if (order == ORDER_LATE_RECEIVER)
        barrier("after the marks");
    if (receiver && order == ORDER_LATE_RECEIVER) {
        test_sleep_us(2000);
        endpoint_step(receiver, "checking that nothing is written before Start");
        buffer_check_image(&receiver->buffer, receiver->round);
        endpoint_start(receiver);
    }
    if (receiver)
        endpoint_launch(receiver);
    if (sender && order == ORDER_RECEIVER_FIRST)
        send_all(sender);
    if (receiver) {
        endpoint_host_calls(receiver);
        endpoint_finish(receiver);
    }
    if (sender)
        endpoint_finish(sender);
}

static bool direct_capable(const struct side *side)
{
    return side->memory == MEMORY_DEVICE && !side->enqueues_wait;
}

static bool direct_allowed(void)
{
    const char *setting = getenv("PARTIX_GPU_DIRECT");
    return !setting || strcmp(setting, "off") != 0;
}

/* The route that the end should be on and is not, or NULL. */
static const char *missed_route(const struct scenario *scenario, const struct endpoint *end)
{
    const char *expected = NULL;
    if (test_route_is("tcp") && scenario->bytes > 0 && strcmp(end->route, "none") != 0)
        expected = "network";
    else if (direct_allowed() && gpus_reach_each_other && test_route_is("auto") &&
             scenario->bytes > 0 && direct_capable(&scenario->send) &&
             direct_capable(&scenario->receive) &&
             (scenario->send.trigger != TRIGGER_HOST || scenario->receive.trigger != TRIGGER_HOST))
        expected = "gpu-direct";
    return expected && strcmp(end->route, expected) != 0 ? expected : NULL;
}

static void check_route(const struct scenario *scenario, const struct endpoint *end)
{
    const char *expected = missed_route(scenario, end);
    if (expected)
        case_fail("the %s's route is %s, not %s", role_names[end->role], end->route, expected);
    if (strcmp(end->route, "gpu-direct") == 0 && !direct_allowed())
        case_fail("the route is gpu-direct although PARTIX_GPU_DIRECT is off");
}

void pair_check_route(struct pair *pair)
{
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (end) {
            end->route = partix_request_route(end->request);
            check_route(pair->scenario, end);
        }
    }
}

int pair_requests(const struct pair *pair, MPIX_Request requests[ROLES])
{
    int count = 0;
    for (int role = 0; role < ROLES; role++)
        if (pair->ends[role])
            requests[count++] = pair->ends[role]->request;
    return count;
}

void pair_prepare(struct pair *pair)
{
    MPIX_Request requests[ROLES];
    int count = pair_requests(pair, requests);
    barrier("before Pbuf_prepareall");
    CHECK_OK(MPIX_Pbuf_prepareall(count, requests));
}

/* Collective. Quick rounds can end before the control messages arrive that move a pair to the
 * direct route. */
static bool move_is_late(const struct pair *pair)
{
    int late = 0;
    for (int role = 0; role < ROLES; role++)
        late |= pair->ends[role] && missed_route(pair->scenario, pair->ends[role]);
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &late, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD));
    return late;
}

void pair_settle(struct pair *pair)
{
    for (int round = 0; round < SETTLING_ROUNDS; round++) {
        pair_round(pair);
        barrier("between rounds");
    }
    pair_round(pair);
    for (int extra = 0; extra < 20 && move_is_late(pair); extra++) {
        test_sleep_us(5000);
        pair_round(pair);
    }
    pair_check_route(pair);
}

static void default_body(struct pair *pair)
{
    pair_settle(pair);
    for (int round = 0; round <= pair->scenario->argument; round++)
        pair_round(pair);
}

static void describe(FILE *name, const struct side *side)
{
    fprintf(name, ",%s:%s:%d", memory_names[side->memory], trigger_names[side->trigger],
            side->partitions);
    if (side->sharers)
        fprintf(name, "x%d", side->sharers);
    if (side->shape != SHAPE_BYTES)
        fprintf(name, ":%s", shape_names[side->shape]);
    if (side->misalignment)
        fprintf(name, "+%d", side->misalignment);
    fprintf(name, "%s%s", side->enqueues_start ? ":enqueued-start" : "",
            side->enqueues_wait ? ":enqueued-wait" : "");
}

static bool begin(const struct scenario *scenario)
{
    char text[200];
    FILE *name = fmemopen(text, sizeof(text), "w");
    CHECK(name);
    if (scenario->label)
        fprintf(name, "%s,", scenario->label);
    fprintf(name, "%uB", scenario->bytes);
    describe(name, &scenario->send);
    describe(name, &scenario->receive);
    CHECK_EQ(fclose(name), 0);
    return case_begin(scenario->group, text);
}

static void run_placed(const struct scenario *scenario, int sender_rank, int receiver_rank)
{
    if (!begin(scenario))
        return;
    struct endpoint ends[ROLES];
    struct pair pair = {.scenario = scenario};
    const struct side *sides[ROLES] = {&scenario->send, &scenario->receive};
    const int ranks[ROLES] = {sender_rank, receiver_rank};
    for (int role = 0; role < ROLES; role++) {
        if (ranks[role] != test_rank)
            continue;
        pair.ends[role] = &ends[role];
        endpoint_create(&ends[role], role, sides[role], scenario->bytes, ranks[!role]);
        if (role == RECEIVER || !scenario->late_sender)
            endpoint_init_request(&ends[role]);
    }

    (scenario->body ? scenario->body : default_body)(&pair);

    const char *route = "none";
    for (int role = 0; role < ROLES; role++) {
        if (pair.ends[role]) {
            route = pair.ends[role]->route;
            endpoint_destroy(pair.ends[role]);
        }
    }
    case_end(route);
}

static struct side on_cpu(struct side side)
{
    return (struct side){.memory = kernels_reach(side.memory) ? MEMORY_MALLOC : side.memory,
                         .trigger = TRIGGER_HOST,
                         .partitions = side.partitions,
                         .shape = side.shape,
                         .misalignment = side.misalignment};
}

void scenario_run(struct scenario scenario)
{
    if (scenario.send.partitions == 0)
        scenario.send.partitions = PARTITIONS;
    if (scenario.receive.partitions == 0)
        scenario.receive.partitions = PARTITIONS;
    if (topology != TOPOLOGY_CPU_PEER) {
        run_placed(&scenario, 0, test_size - 1);
        return;
    }
    struct scenario to_cpu = scenario, from_cpu = scenario;
    to_cpu.receive = on_cpu(scenario.receive);
    from_cpu.send = on_cpu(scenario.send);
    if (side_uses_gpu(&scenario.send))
        run_placed(&to_cpu, 0, 1);
    if (side_uses_gpu(&scenario.receive))
        run_placed(&from_cpu, 1, 0);
}
