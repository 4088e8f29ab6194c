/* SPDX-License-Identifier: BSD-3-Clause */
/* Pairs on the GPU tests' harness that change how they are driven in every round, get their
 * Prequests late, or end badly. It takes the arguments of gpu-cases. */
#include "emulator.h"
#include "gpu/pair.h"
#include "random/rng.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANDOM_PAIRS = 24, RANDOM_ROUNDS = 30 };

#define PICK(rng, array) ((array)[rng_below(rng, TEST_COUNT(array))])

static void draw_round(struct rng *rng, struct endpoint *end, enum role role)
{
    static const enum trigger sends[] = {TRIGGER_BLOCK, TRIGGER_WARP,   TRIGGER_LEADER,
                                         TRIGGER_LIST,  TRIGGER_HOST,   TRIGGER_FLAGS,
                                         TRIGGER_MIXED, TRIGGER_ENQUEUE};
    static const enum trigger receives[] = {TRIGGER_BLOCK, TRIGGER_WARP,  TRIGGER_LEADER,
                                            TRIGGER_HALF,  TRIGGER_HOST,  TRIGGER_FLAGS,
                                            TRIGGER_MIXED, TRIGGER_NOBODY};
    enum trigger trigger = role == SENDER ? PICK(rng, sends) : PICK(rng, receives);
    bool enqueues_start = rng_below(rng, 3) == 0, enqueues_wait = rng_below(rng, 3) == 0;
    if (!end || !end->prequest.device)
        return;
    /* A call on the host would race an enqueued Start. */
    bool on_host = trigger == TRIGGER_HOST || trigger == TRIGGER_FLAGS || trigger == TRIGGER_MIXED;
    end->side.trigger = trigger;
    end->side.enqueues_start = enqueues_start && !on_host;
    end->side.enqueues_wait = enqueues_wait;
}

/* No barrier holds the ranks together. A side that began on the host gets its Prequest on the way.
 */
static void random_rounds(struct pair *pair)
{
    struct rng rng = {(uint64_t)pair->scenario->argument};
    const int late[ROLES] = {(int)rng_below(&rng, 8), (int)rng_below(&rng, 8)};
    for (int round = 0; round < RANDOM_ROUNDS; round++) {
        for (int role = 0; role < ROLES; role++) {
            struct endpoint *end = pair->ends[role];
            if (end && gpu.counter && !end->prequest.host && round == late[role])
                CHECK_OK(MPIX_Prequest_create(end->request, &end->prequest));
            draw_round(&rng, end, role);
        }
        pair_round(pair);
    }
}

static struct side draw_side(struct rng *rng)
{
    static const enum memory memories[] = {MEMORY_DEVICE, MEMORY_DEVICE, MEMORY_DEVICE,
                                           MEMORY_DEVICE, MEMORY_DEVICE, MEMORY_ASYNC,
                                           MEMORY_PINNED, MEMORY_MANAGED};
    static const int counts[] = {2, 3, 4, 6, 12};
    struct side side = {.memory = PICK(rng, memories)};
    side.trigger = rng_below(rng, 3) ? TRIGGER_BLOCK : TRIGGER_HOST;
    side.partitions = PICK(rng, counts);
    side.shape = rng_below(rng, 3) ? SHAPE_BYTES : SHAPE_ROWS;
    return side;
}

static void run_random(uint64_t first_seed)
{
    static const uint32_t sizes[] = {12 * SHAPE_UNIT, 24 * SHAPE_UNIT, 96 * SHAPE_UNIT};
    for (uint64_t seed = first_seed; seed < first_seed + RANDOM_PAIRS; seed++) {
        struct rng rng = {seed};
        char label[32];
        snprintf(label, sizeof label, "seed-%d", (int)seed);
        struct scenario scenario = {"random", label, PICK(&rng, sizes), .body = random_rounds,
                                    .argument = (int)seed};
        scenario.send = draw_side(&rng);
        scenario.receive = draw_side(&rng);
        scenario_run(scenario);
    }
}

/* Starts a round that the peer will never join, with a kernel and a stream waiting for it. */
static void start_in_vain(struct endpoint *end)
{
    endpoint_start(end);
    if (!end->prequest.device)
        return;
    struct job job = endpoint_job(end);
    job.data = NULL;
    if (end->role == RECEIVER)
        launch_round(&job, end->stream);
    CHECK_OK(MPIX_Pwait_enqueue(1, &end->request, end->stream));
}

static void expect_failure(struct endpoint *end, const char *cause)
{
    endpoint_step(end, "waiting for the failure");
    if (end->prequest.device)
        CHECK_CUDA(cudaStreamSynchronize(end->stream));
    CHECK_ERROR(MPIX_Wait(&end->request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, cause);
}

static void peer_leaves(struct pair *pair)
{
    struct endpoint *leaver = pair->ends[pair->scenario->argument];
    struct endpoint *victim = pair->ends[!pair->scenario->argument];
    pair_settle(pair);
    if (victim)
        start_in_vain(victim);
    test_barrier();
    if (leaver) {
        endpoint_step(leaver, "freeing the request under the peer's kernel");
        CHECK_OK(MPIX_Request_free(&leaver->request));
    }
    if (victim)
        expect_failure(victim, "freed");
    if (leaver)
        endpoint_init_request(leaver); /* for the harness to free */
    if (victim) {
        CHECK_OK(MPIX_Request_free(&victim->request));
        endpoint_init_request(victim);
    }
}

/* Kernels call on MPI_PROC_NULL as on any peer, and nothing is written. */
static void without_peer(struct pair *pair)
{
    for (int role = 0; role < ROLES; role++) {
        struct endpoint *end = pair->ends[role];
        if (!end)
            continue;
        CHECK_OK(MPIX_Request_free(&end->request));
        end->peer = MPI_PROC_NULL;
        endpoint_init_request(end);
        if (!end->prequest.device)
            continue;
        for (int round = 0; round < 4; round++) {
            end->side.enqueues_start = round & 1;
            endpoint_start(end);
            struct job job = endpoint_job(end);
            job.data = NULL;
            launch_persistent(&job, 3, end->stream);
            if (round & 2)
                CHECK_OK(MPIX_Pwait_enqueue(1, &end->request, end->stream));
            endpoint_synchronize(end);
            CHECK_OK(MPIX_Wait(&end->request, MPI_STATUS_IGNORE));
        }
        /* Nothing holds the host's Wait back until the kernel has run. */
        end->side.enqueues_start = false;
        for (int round = 0; round < 2; round++) {
            endpoint_start(end);
            CHECK_OK(MPIX_Wait(&end->request, MPI_STATUS_IGNORE));
            struct job job = endpoint_job(end);
            job.data = NULL;
            launch_round(&job, end->stream);
            endpoint_synchronize(end);
        }
        buffer_check_image(&end->buffer, 0);
    }
}

/* The sender never synchronises, and takes two streams in turn. */
static void unsynchronised(struct pair *pair)
{
    static const enum trigger triggers[] = {TRIGGER_BLOCK, TRIGGER_ENQUEUE, TRIGGER_LEADER,
                                            TRIGGER_ENQUEUE, TRIGGER_WARP};
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    cudaStream_t streams[2];
    for (int i = 0; i < 2; i++)
        CHECK_CUDA(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
    for (unsigned round = 0; round < 2 * TEST_COUNT(triggers); round++) {
        if (receiver)
            endpoint_start(receiver);
        if (sender) {
            sender->side.trigger = triggers[round % TEST_COUNT(triggers)];
            sender->stream = streams[round % 2];
            endpoint_start(sender);
            endpoint_launch(sender);
        }
        if (receiver) {
            endpoint_launch(receiver);
            endpoint_finish(receiver);
        }
        if (sender)
            endpoint_wait(sender);
    }
    for (int i = 0; i < 2; i++) {
        CHECK_CUDA(cudaStreamSynchronize(streams[i]));
        CHECK_CUDA(cudaStreamDestroy(streams[i]));
    }
    if (sender) {
        sender->stream = gpu.streams[SENDER];
        endpoint_synchronize(sender);
        endpoint_check(sender);
    }
}

enum tail { TAIL_CARRY, TAIL_HELP };

/* Does what is left of the last round's marks, once the host's marks of this one have landed. */
static void play_tail(const struct endpoint *sender, enum tail tail)
{
    uint64_t *help = sender->prequest.host->control->copy_status.help;
    bool direct = strcmp(partix_request_route(sender->request), "gpu-direct") == 0;
    endpoint_step(sender, "waiting for the host's marks to reach the device");
    while (direct && partix_load(&help[1]) != sender->round)
        test_sleep_us(100);
    test_sleep_us(20000);
    if (tail == TAIL_CARRY) {
        emulator_copy_late(sender->stream);
        CHECK_CUDA(cudaStreamSynchronize(sender->stream));
    } else if (direct) {
        partix_store(&help[0], sender->round - 1);
        partix_store(&help[1], sender->round - 1);
    }
}

/* Rounds that a stream marks alternate with rounds that the host marks before the receiver starts.
 */
static void late_tails(struct pair *pair)
{
    struct endpoint *sender = pair->ends[SENDER], *receiver = pair->ends[RECEIVER];
    for (int cycle = 0; cycle < 3; cycle++) {
        if (sender)
            sender->side.trigger = TRIGGER_ENQUEUE;
        pair_round(pair);
        if (sender) {
            sender->side.trigger = TRIGGER_FLAGS;
            endpoint_start(sender);
            endpoint_host_calls(sender);
            play_tail(sender, (enum tail)pair->scenario->argument);
        }
        test_barrier();
        if (receiver) {
            endpoint_start(receiver);
            endpoint_finish(receiver);
        }
        if (sender)
            endpoint_finish(sender);
    }
}

int main(int argc, char **argv)
{
    const struct side block = {.memory = MEMORY_DEVICE, .trigger = TRIGGER_BLOCK};
    const char *seed = getenv("TEST_SEED");
    runner_begin(argc, argv);
    run_random(seed ? strtoull(seed, NULL, 10) : 1);
    for (int role = 0; role < ROLES; role++)
        scenario_run((struct scenario){"leaves", role_names[role], SMALL, block, block,
                                       .body = peer_leaves, .argument = role});
    scenario_run((struct scenario){"no-peer", NULL, SMALL, block, block, .body = without_peer});
    const struct side nobody = {.memory = MEMORY_DEVICE, .trigger = TRIGGER_NOBODY};
    scenario_run(
        (struct scenario){"tails", "streams", MEDIUM, block, block, .body = unsynchronised});
    scenario_run((struct scenario){"tails", "carry", MEDIUM, block, nobody, .body = late_tails,
                                   .argument = TAIL_CARRY});
    scenario_run((struct scenario){"tails", "help", MEDIUM, block, nobody, .body = late_tails,
                                   .argument = TAIL_HELP});
    return runner_end();
}
