/* SPDX-License-Identifier: BSD-3-Clause */
/* Rounds that the host drives one at a time: each form of call, size, datatype and memory kind. */
#include "pair.h"

static struct side device(enum trigger trigger)
{
    return (struct side){.memory = MEMORY_DEVICE, .trigger = trigger};
}

static struct side split(enum trigger trigger, int partitions)
{
    return (struct side){.memory = MEMORY_DEVICE, .trigger = trigger, .partitions = partitions};
}

static void run(const char *group, uint32_t bytes, struct side send, struct side receive)
{
    scenario_run(
        (struct scenario){.group = group, .bytes = bytes, .send = send, .receive = receive});
}

static void forms(void)
{
    static const enum trigger symmetric[] = {TRIGGER_HOST, TRIGGER_BLOCK, TRIGGER_WARP,
                                             TRIGGER_LEADER, TRIGGER_FLAGS};
    for (int i = 0; i < TEST_COUNT(symmetric); i++) {
        enum trigger trigger = symmetric[i];
        const char *group = trigger_names[trigger];
        run(group, 8, split(trigger, 1), split(trigger, 1));
        run(group, SMALL, device(trigger), device(trigger));
        run(group, MEDIUM, device(trigger), device(trigger));
        if (trigger != TRIGGER_WARP)
            run(group, LARGE, device(trigger), device(trigger));
        run(group, SMALL, device(trigger), device(TRIGGER_BLOCK));
        run(group, SMALL, device(TRIGGER_BLOCK), device(trigger));
    }
    run("thread", 40, split(TRIGGER_THREAD, 10), split(TRIGGER_THREAD, 10));
    run("thread", 64 * 1024, split(TRIGGER_THREAD, 1024), split(TRIGGER_THREAD, 1024));

    static const enum trigger batched[] = {TRIGGER_RANGE, TRIGGER_LIST, TRIGGER_ENQUEUE};
    for (int i = 0; i < TEST_COUNT(batched); i++) {
        const char *group = trigger_names[batched[i]];
        run(group, SMALL, split(batched[i], 16), device(TRIGGER_BLOCK));
        run(group, LARGE, device(batched[i]), device(TRIGGER_BLOCK));
    }
}

/* Senders share a partition through Pcontribute. Receivers all poll it, and each checks a slice. */
static void shared_partitions(void)
{
    static const struct {
        enum trigger trigger;
        int sharers;
        uint32_t bytes;
    } cases[] = {{TRIGGER_BLOCK, 33, SMALL},  {TRIGGER_BLOCK, 33, LARGE},
                 {TRIGGER_WARP, 21, MEDIUM},  {TRIGGER_THREAD, 300, SMALL},
                 {TRIGGER_LEADER, 7, MEDIUM}, {TRIGGER_LEADER, 7, LARGE}};
    for (int i = 0; i < TEST_COUNT(cases); i++) {
        struct side side = device(cases[i].trigger);
        side.sharers = cases[i].sharers;
        run("shared", cases[i].bytes, side, side);
    }
    struct side pinned = {MEMORY_PINNED, TRIGGER_BLOCK, .sharers = 8};
    struct side strided = {MEMORY_DEVICE, TRIGGER_BLOCK, .shape = SHAPE_VECTOR, .sharers = 8};
    run("shared", MEDIUM, pinned, strided);
    run("shared", MEDIUM, strided, pinned);
}

static void sizes(void)
{
    static const struct {
        int send, receive;
        uint32_t unit;
    } counts[] = {{18, 5, 8}, {17, 33, 3}, {1, 64, 16}, {1024, 1, 4}, {3, 7, 20001}};
    static const struct {
        uint32_t partition;
        int send, receive;
    } odd[] = {{1, 0, 0}, {7, 1, 3}, {4099, 0, 5}, {4096, 8, 4}, {65537, 15, 2}};
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_LEADER, TRIGGER_HOST};

    for (int t = 0; t < TEST_COUNT(triggers); t++) {
        enum trigger trigger = triggers[t];
        run("empty", 0, device(trigger), device(trigger));
        for (int i = 0; i < TEST_COUNT(counts); i++)
            run("counts", counts[i].unit * counts[i].send * counts[i].receive,
                split(trigger, counts[i].send), split(trigger, counts[i].receive));
        for (int i = 0; i < TEST_COUNT(odd); i++)
            run("odd", 3 * odd[i].partition,
                (struct side){MEMORY_DEVICE, trigger, 3, .misalignment = odd[i].send},
                (struct side){MEMORY_DEVICE, trigger, 3, .misalignment = odd[i].receive});
    }
}

static void datatypes(void)
{
    for (enum shape shape = SHAPE_VECTOR; shape < SHAPES; shape++) {
        enum shape other = shape % (SHAPES - 1) + 1;
        struct side block = {MEMORY_DEVICE, TRIGGER_BLOCK, .shape = shape};
        struct side host = {MEMORY_DEVICE, TRIGGER_HOST, .shape = shape};
        run("types-block", SMALL, block, block);
        run("types-block", SMALL, device(TRIGGER_WARP), block);
        run("types-block", 3 * SMALL, block,
            (struct side){MEMORY_DEVICE, TRIGGER_WARP, 3, .shape = other});
        run("types-leader", 8 * SMALL, (struct side){MEMORY_DEVICE, TRIGGER_LEADER, .shape = shape},
            (struct side){MEMORY_DEVICE, TRIGGER_LEADER, 2, .shape = other});
        run("types-host", 8 * SMALL, host,
            (struct side){MEMORY_DEVICE, TRIGGER_HOST, .shape = other});
    }
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_LEADER, TRIGGER_HOST};
    for (int i = 0; i < TEST_COUNT(triggers); i++)
        run("types-large", MEDIUM, (struct side){MEMORY_DEVICE, triggers[i], .shape = SHAPE_ROWS},
            (struct side){MEMORY_DEVICE, triggers[i], .shape = SHAPE_INDEXED});
    run("types-large", SMALL, (struct side){MEMORY_PINNED, TRIGGER_BLOCK, .shape = SHAPE_STRUCT},
        (struct side){MEMORY_PINNED, TRIGGER_BLOCK, .shape = SHAPE_SUBARRAY});
}

static void handle_only(struct endpoint *end, int first, int step)
{
    if (end->side.trigger == TRIGGER_HOST) {
        endpoint_host_partitions(end, first, step);
    } else {
        struct job job = endpoint_job(end);
        job.first = first;
        job.step = step;
        launch_round(&job, end->stream);
    }
    endpoint_synchronize(end);
}

/* The odd partitions arrive while the even ones are not marked, and those do not. */
static void partial_round(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    for (int role = 0; role < ROLES; role++)
        if (pair->ends[role])
            endpoint_start(pair->ends[role]);
    if (sender)
        handle_only(sender, 1, 2);
    if (receiver) {
        handle_only(receiver, 1, 2);
        endpoint_step(receiver, "Parrived on the host, for what has arrived and what has not");
        for (int i = 0, flag; i < receiver->side.partitions; i++) {
            do
                CHECK_OK(MPIX_Parrived(receiver->request, i, &flag));
            while (i % 2 && !flag);
            if (i % 2 == 0 && flag)
                case_fail("partition %d arrived before it was marked", i);
        }
    }
    case_step("the barrier after the odd partitions");
    test_barrier();
    if (sender)
        handle_only(sender, 0, 2);
    for (int role = 0; role < ROLES; role++)
        if (pair->ends[role])
            endpoint_finish(pair->ends[role]);
}

static void partial_rounds(struct pair *pair)
{
    partial_round(pair);
    pair_settle(pair);
    partial_round(pair);
}

static void timing(uint32_t bytes)
{
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_LEADER, TRIGGER_HOST};
    for (int i = 0; i < TEST_COUNT(triggers); i++) {
        struct side side = device(triggers[i]);
        scenario_run(
            (struct scenario){"late", NULL, bytes, side, side, .order = ORDER_LATE_RECEIVER});
        scenario_run((struct scenario){"partial", NULL, bytes, side, side, .body = partial_rounds});
        run("unpolled", bytes, side, device(TRIGGER_NOBODY));
    }
    run("unpolled", bytes, device(TRIGGER_BLOCK), device(TRIGGER_HALF));
    scenario_run((struct scenario){"late", NULL, bytes, device(TRIGGER_BLOCK),
                                   device(TRIGGER_NOBODY), .order = ORDER_LATE_RECEIVER});
}

static void mixtures(void)
{
    struct side varying = device(TRIGGER_VARYING);
    run("mixed", SMALL, split(TRIGGER_MIXED, 6), device(TRIGGER_MIXED));
    run("mixed", LARGE, device(TRIGGER_MIXED), device(TRIGGER_MIXED));
    scenario_run((struct scenario){"varying", NULL, SMALL, varying, varying, .argument = 20});
    scenario_run((struct scenario){"varying", NULL, MEDIUM, varying, varying, .argument = 20});
}

static void enqueued_ends(void)
{
    for (int ways = 1; ways < 4; ways++) {
        struct side side = device(TRIGGER_BLOCK);
        side.enqueues_start = ways & 1;
        side.enqueues_wait = ways & 2;
        run("enqueued", SMALL, side, side);
        struct side marks = side, idle = side;
        marks.trigger = TRIGGER_ENQUEUE;
        idle.trigger = TRIGGER_NOBODY;
        run("enqueued", MEDIUM, marks, idle);
        marks.memory = idle.memory = MEMORY_MALLOC;
        run("enqueued", SMALL, marks, idle);
    }
}

/* For tools that run one kernel at a time. */
static void serial(void)
{
    static const struct side sides[] = {
        {MEMORY_DEVICE, TRIGGER_BLOCK, .misalignment = 3},
        {MEMORY_DEVICE, TRIGGER_WARP, .shape = SHAPE_INDEXED},
        {MEMORY_DEVICE, TRIGGER_THREAD, .partitions = 192},
        {MEMORY_DEVICE, TRIGGER_BLOCK, .shape = SHAPE_VECTOR, .sharers = 3},
        {MEMORY_DEVICE, TRIGGER_HOST, .shape = SHAPE_STRUCT},
        {MEMORY_PINNED, TRIGGER_BLOCK, .shape = SHAPE_BYTES},
    };
    for (int i = 0; i < TEST_COUNT(sides); i++)
        scenario_run((struct scenario){"serial", NULL, SMALL, sides[i], sides[i],
                                       .order = ORDER_SENDER_FIRST});
    scenario_run((struct scenario){"serial", "late", SMALL, sides[1], device(TRIGGER_NOBODY),
                                   .order = ORDER_LATE_RECEIVER});
}

void run_transfers(void)
{
    forms();
    shared_partitions();
    sizes();
    datatypes();
    timing(SMALL);
    timing(MEDIUM);
    mixtures();
    enqueued_ends();
    serial();
}

void run_memory_kinds(void)
{
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_LEADER, TRIGGER_HOST};
    for (enum memory memory = MEMORY_PINNED; memory < MEMORY_KINDS; memory++) {
        const char *group = memory_names[memory];
        for (int i = 0; i < TEST_COUNT(triggers); i++) {
            struct side side = {.memory = memory, .trigger = triggers[i]};
            run(group, SMALL, side, side);
            if (triggers[i] != TRIGGER_LEADER) {
                run(group, SMALL, side, device(triggers[i]));
                run(group, SMALL, device(triggers[i]), side);
            }
            if (memory != MEMORY_STACK)
                run(group, triggers[i] == TRIGGER_BLOCK ? LARGE : MEDIUM, side, side);
        }
    }
}
