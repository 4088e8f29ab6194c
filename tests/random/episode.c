/* SPDX-License-Identifier: BSD-3-Clause */
/* In each round a rank makes all its starts and marks before it waits for anything. Those calls
 * are local, so no order of them can deadlock. */
#include "random/episode.h"

#include "random/census.h"
#include "random/end.h"

#include <unistd.h>

enum { MAX_ENDS = 2 * MAX_PAIRS, HANG_SECONDS = 40 };

struct episode {
    struct plan plan;
    struct rng rng;
    struct end ends[MAX_ENDS];
    int end_count;
};

static int peer_in(enum plan_comm comm, int world_rank)
{
    const int ranks[PLAN_COMMS] = {
        [ON_WORLD] = world_rank,
        [ON_DUPLICATE] = world_rank,
        [ON_REVERSED] = test_size - 1 - world_rank,
        [ON_INTER] = world_rank / 2,
        [ON_SELF] = 0,
    };
    return ranks[comm];
}

static void list_ends(struct episode *episode)
{
    for (int i = 0; i < episode->plan.pair_count; i++) {
        const struct pair *pair = &episode->plan.pairs[i];
        for (int sends = 0; sends < 2; sends++)
            if ((sends ? pair->sender : pair->receiver) == test_rank)
                episode->ends[episode->end_count++] = (struct end){
                    .pair = pair,
                    .sends = sends,
                    .request = API_REQUEST_NULL,
                    .peer = peer_in(pair->comm, sends ? pair->receiver : pair->sender)};
    }
}

static MPI_Comm create_comm(enum plan_comm kind)
{
    MPI_Comm comm = kind == ON_SELF ? MPI_COMM_SELF : MPI_COMM_WORLD, half;
    if (kind == ON_DUPLICATE) {
        CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    } else if (kind == ON_REVERSED) {
        CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, 0, -test_rank, &comm));
    } else if (kind == ON_INTER) {
        CHECK_OK(MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, test_rank, &half));
        CHECK_OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - test_rank % 2, 0, &comm));
        CHECK_OK(MPI_Comm_free(&half));
    }
    return comm;
}

/* The earliest end that is still to be made, among those that compete with `end`. */
static struct end *next_in_line(struct episode *episode, const struct end *end, bool made[])
{
    int i = 0;
    while (made[i] || episode->ends[i].sends != end->sends ||
           !pairs_compete(episode->ends[i].pair, end->pair))
        i++;
    made[i] = true;
    return &episode->ends[i];
}

static void init_ends(struct episode *episode)
{
    MPI_Comm comms[PLAN_COMMS];
    for (int kind = 0; kind < PLAN_COMMS; kind++)
        comms[kind] = MPI_COMM_WORLD;
    for (int i = 0; i < episode->plan.pair_count; i++) {
        enum plan_comm kind = episode->plan.pairs[i].comm;
        if (comms[kind] == MPI_COMM_WORLD)
            comms[kind] = create_comm(kind);
    }

    int order[MAX_ENDS];
    bool made[MAX_ENDS] = {false};
    rng_permutation(&episode->rng, order, episode->end_count);
    for (int i = 0; i < episode->end_count; i++) {
        struct end *end = next_in_line(episode, &episode->ends[order[i]], made);
        end_dawdle(&episode->rng);
        end_init(end, comms[end->pair->comm]);
        if (end->pair->rounds == 0 && rng_one_in(&episode->rng, 2))
            end_free(end);
    }

    for (int kind = 0; kind < PLAN_COMMS; kind++)
        if (comms[kind] != MPI_COMM_WORLD && comms[kind] != MPI_COMM_SELF)
            CHECK_OK(MPI_Comm_free(&comms[kind]));
}

/* Frees each end whose last round is over, or leaves it for a later call. */
static void free_ends(struct episode *episode, int rounds_done)
{
    int order[MAX_ENDS];
    rng_permutation(&episode->rng, order, episode->end_count);
    for (int i = 0; i < episode->end_count; i++) {
        struct end *end = &episode->ends[order[i]];
        if (end->request != API_REQUEST_NULL && end->pair->rounds <= rounds_done &&
            (rounds_done == episode->plan.rounds || rng_one_in(&episode->rng, 2)))
            end_free(end);
    }
}

/* Lists the ends that take part in the round, in a random order. */
static int shuffle_active(struct episode *episode, int round, struct end *active[])
{
    int order[MAX_ENDS], count = 0;
    rng_permutation(&episode->rng, order, episode->end_count);
    for (int i = 0; i < episode->end_count; i++)
        if (episode->ends[order[i]].pair->rounds > round)
            active[count++] = &episode->ends[order[i]];
    return count;
}

static void start_and_mark(struct episode *episode, int round, enum stretch stretch)
{
    struct end *active[MAX_ENDS], *unmarked[MAX_ENDS];
    int count = shuffle_active(episode, round, active), started = 0, waiting = 0;
    while (started < count || waiting > 0) {
        end_dawdle(&episode->rng);
        if (started < count && (waiting == 0 || rng_one_in(&episode->rng, 2))) {
            end_start(active[started], round);
            if (active[started]->sends)
                unmarked[waiting++] = active[started];
            started++;
        } else {
            end_mark(unmarked[--waiting], stretch);
        }
    }
}

static void pause_and_resume(struct episode *episode, int round)
{
    struct end *active[MAX_ENDS];
    int count = shuffle_active(episode, round, active);
    for (int i = 0; i < count; i++)
        if (!active[i]->sends)
            end_poll(active[i], BEFORE_PAUSE);
    test_barrier();
    for (int i = 0; i < count; i++)
        if (!active[i]->sends)
            end_check_pause(active[i]);
    test_barrier();
    for (int i = 0; i < count; i++)
        if (active[i]->sends)
            end_mark(active[i], AFTER_PAUSE);
}

/* Makes one completion call of a random form. Lists what it completed, and returns how many. */
static int complete_some(struct rng *rng, int count, api_request requests[], int indices[],
                         MPI_Status statuses[])
{
    int completed = 1;
    for (int i = 0; i < count; i++)
        indices[i] = i;

    switch (rng_below(rng, 8)) {
    case 0:
        CHECK_OK(API(Wait)(requests, statuses));
        return 1;
    case 1:
        CHECK_OK(API(Test)(requests, &completed, statuses));
        return completed ? 1 : 0;
    case 2:
        CHECK_OK(API(Waitall)(count, requests, statuses));
        return count;
    case 3:
        CHECK_OK(API(Testall)(count, requests, &completed, statuses));
        return completed ? count : 0;
    case 4:
        CHECK_OK(API(Waitany)(count, requests, indices, statuses));
        return 1;
    case 5:
        CHECK_OK(API(Testany)(count, requests, indices, &completed, statuses));
        return completed ? 1 : 0;
    case 6:
        CHECK_OK(API(Waitsome)(count, requests, &completed, indices, statuses));
        return completed;
    default:
        CHECK_OK(API(Testsome)(count, requests, &completed, indices, statuses));
        return completed;
    }
}

static void complete(struct episode *episode, int round)
{
    struct end *active[MAX_ENDS];
    int count = shuffle_active(episode, round, active);
    for (int i = 0; i < count; i++)
        if (!active[i]->sends && rng_one_in(&episode->rng, 2))
            end_poll(active[i], WHOLE_ROUND);

    /* How many calls this takes depends on timing, so it must not draw on the episode's numbers. */
    struct rng rng = {rng_next(&episode->rng)};
    while (count > 0) {
        api_request requests[MAX_ENDS];
        MPI_Status statuses[MAX_ENDS];
        int indices[MAX_ENDS], left = 0;
        for (int i = 0; i < count; i++)
            requests[i] = active[i]->request;

        end_dawdle(&rng);
        int completed = complete_some(&rng, count, requests, indices, statuses);
        CHECK(completed >= 0 && completed <= count);
        for (int i = 0; i < completed; i++) {
            CHECK(indices[i] >= 0 && indices[i] < count && active[indices[i]]);
            end_check_round(active[indices[i]], &statuses[i]);
            if (!active[indices[i]]->sends)
                census_count(native_request(active[indices[i]]->request));
            active[indices[i]] = NULL;
        }
        for (int i = 0; i < count; i++)
            if (active[i])
                active[left++] = active[i];
        count = left;
    }
}

uint64_t episode_run(uint64_t seed, bool long_lived)
{
    struct episode episode = {.plan = plan_create(seed, test_size, long_lived),
                              .rng = {seed ^ (uint64_t)(test_rank + 1) << 48}};
    alarm(HANG_SECONDS);
    end_set_lively(true);
    list_ends(&episode);
    init_ends(&episode);
    for (int round = 0; round < episode.plan.rounds; round++) {
        bool lively = plan_is_lively(&episode.plan, round);
        bool pauses = plan_pauses(&episode.plan, round);
        if (lively)
            alarm(HANG_SECONDS);
        end_set_lively(lively);
        start_and_mark(&episode, round, pauses ? BEFORE_PAUSE : WHOLE_ROUND);
        if (pauses)
            pause_and_resume(&episode, round);
        complete(&episode, round);
        free_ends(&episode, round + 1);
    }

    uint64_t rounds = 0;
    for (int i = 0; i < episode.plan.pair_count; i++)
        rounds += episode.plan.pairs[i].rounds;
    return rounds;
}
