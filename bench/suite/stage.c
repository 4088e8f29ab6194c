/* SPDX-License-Identifier: BSD-3-Clause */
#include "stage.h"

#include "job.h"
#include "payload.h"
#include "support/measure.h"

enum { CROWD_TAG = METHODS * MAX_LINKS };

/* Long enough for the data to travel meanwhile. */
static const double BASE_COMPUTE_SECONDS = 50e-6;
static const double COMPUTE_SECONDS_PER_BYTE = 0.5e-9;

struct stage {
    struct shape shape;
    struct links links;
    bool rewrites;
    int *order;
    double *delays;
    double *arrivals;
    double compute_seconds;
    uint64_t fills;
    struct trial trials[METHODS];
    struct channel channels[METHODS][MAX_LINKS][2];
    unsigned char *buffers[METHODS][MAX_LINKS][2];
};

/* The same on all ranks and in all runs, as is the noise. */
static int *make_order(int partitions)
{
    unsigned short state[3] = {1, 2, 3};
    int *order = job_allocate((size_t)partitions, sizeof *order);

    for (int i = 0; i < partitions; i++) {
        int place = options.order == ORDER_SHUFFLED ? (int)(nrand48(state) % (i + 1)) : i;
        order[i] = order[place];
        order[place] = options.order == ORDER_REVERSED ? partitions - 1 - i : i;
    }
    return order;
}

static double *make_delays(int partitions, double compute_seconds)
{
    unsigned short state[3] = {4, 5, 6};
    double scale = options.noise * compute_seconds;
    double *delays = job_allocate((size_t)partitions, sizeof *delays);

    if (options.noise_model == NOISE_SINGLE) {
        delays[partitions - 1] = scale;
        return delays;
    }
    for (int i = 0; i < partitions; i++) {
        double draw = erand48(state);
        if (options.noise_model == NOISE_GAUSSIAN)
            draw = sqrt(-2 * log(1 - draw)) * cos(2 * M_PI * erand48(state));
        delays[i] = fmax(scale * draw, -compute_seconds);
    }
    qsort(delays, (size_t)partitions, sizeof *delays, bench_ascending);
    return delays;
}

struct stage *stage_create(const struct pattern *pattern, struct shape shape)
{
    struct stage *stage = job_allocate(1, sizeof *stage);

    stage->shape = shape;
    stage->links = pattern->connect();
    stage->rewrites = options.rewrite && !pattern->times_calls;
    stage->compute_seconds =
        options.compute_seconds >= 0
            ? options.compute_seconds
            : BASE_COMPUTE_SECONDS + COMPUTE_SECONDS_PER_BYTE * (double)shape_bytes(shape);
    stage->order = make_order(shape.partitions);
    stage->delays = make_delays(shape.partitions, stage->compute_seconds);
    stage->arrivals = job_allocate((size_t)shape.partitions, sizeof *stage->arrivals);
    return stage;
}

void stage_destroy(struct stage *stage)
{
    for (enum method method = 0; method < METHODS; method++)
        trial_each(&stage->trials[method], channel_close);
    for (enum method owner = 0; owner < METHODS; owner++)
        for (int link = 0; link < MAX_LINKS; link++)
            for (int sends = 0; sends < 2; sends++)
                if (stage->buffers[owner][link][sends])
                    payload_free(stage->buffers[owner][link][sends], owner);
    free(stage->arrivals);
    free(stage->delays);
    free(stage->order);
    free(stage);
}

static struct channel *open_end(struct stage *stage, enum method method, int link, bool sends)
{
    int peer = sends ? stage->links.to[link] : stage->links.from[link];
    if (peer == MPI_PROC_NULL)
        return NULL;

    /* Methods share their pages, so that none is luckier, unless the allocator is their own. */
    bool apart = options.memory == MEMORY_ALLOC_MEM && !method_is_partix(method);
    enum method owner = apart ? METHOD_LIBRARY : METHOD_PARTIX;
    unsigned char **buffer = &stage->buffers[owner][link][sends];
    if (!*buffer) {
        *buffer = payload_allocate(shape_bytes(stage->shape), owner);
        if (!sends)
            payload_fill(*buffer, shape_bytes(stage->shape), 0);
    }

    struct channel *channel = &stage->channels[method][link][sends];
    *channel = (struct channel){.method = method,
                                .sends = sends,
                                .peer = peer,
                                .tag = (int)method * MAX_LINKS + link,
                                .shape = stage->shape,
                                .order = stage->order,
                                .buffer = *buffer};
    channel_open(channel);
    return channel;
}

const struct trial *stage_open_trial(struct stage *stage, enum method method)
{
    struct trial *trial = &stage->trials[method];

    *trial = (struct trial){.shape = stage->shape,
                            .link_count = stage->links.count,
                            .compute_seconds = stage->compute_seconds,
                            .delays = stage->delays,
                            .arrivals = stage->arrivals};
    for (int link = 0; link < trial->link_count; link++) {
        trial->receives[link] = open_end(stage, method, link, false);
        trial->sends[link] = open_end(stage, method, link, true);
    }
    return trial;
}

static uint64_t seed_of(const struct stage *stage, int sender, int link)
{
    return (stage->fills * (uint64_t)job.ranks + (uint64_t)sender) * MAX_LINKS + (uint64_t)link;
}

static void stop_rewriting(struct channel *channel)
{
    channel->rewrites = false;
}

static void start_rewriting(struct channel *channel)
{
    channel->rewrites = true;
}

void stage_fill(struct stage *stage, const struct trial *trial)
{
    stage->fills++;
    trial_each(trial, stop_rewriting);
    for (int link = 0; link < trial->link_count; link++)
        if (trial->sends[link])
            payload_fill(trial->sends[link]->buffer, shape_bytes(stage->shape),
                         seed_of(stage, job.rank, link));
}

void stage_check(const struct stage *stage, const struct trial *trial)
{
    for (int link = 0; link < trial->link_count; link++) {
        const struct channel *receive = trial->receives[link];
        if (receive && !payload_matches(receive->buffer, shape_bytes(stage->shape),
                                        seed_of(stage, receive->peer, link)))
            job_fail("received wrong data");
    }
    if (stage->rewrites)
        trial_each(trial, start_rewriting);
}

/* Sends and receives alternate. */
static int crowd_size(void)
{
    return job.partner == MPI_PROC_NULL ? 0 : (options.idle_requests + 1) / 2 * 2;
}

struct channel *crowd_create(void)
{
    static const int order[] = {0};
    struct channel *crowd = job_allocate((size_t)crowd_size() + 1, sizeof *crowd);
    static unsigned char bytes[2][8];

    for (int i = 0; i < crowd_size(); i += 2) {
        for (int sends = 0; sends < 2; sends++)
            crowd[i + sends] = (struct channel){.method = METHOD_PARTIX_HOST,
                                                .sends = sends,
                                                .peer = job.partner,
                                                .tag = CROWD_TAG,
                                                .shape = {1, sizeof bytes[0]},
                                                .order = order,
                                                .buffer = bytes[sends]};
        struct trial pair = {.link_count = 1, .receives = {&crowd[i]}, .sends = {&crowd[i + 1]}};
        trial_each(&pair, channel_open);
        trial_exchange(&pair);
    }
    return crowd;
}

void crowd_destroy(struct channel *crowd)
{
    for (int i = 0; i < crowd_size(); i++)
        channel_close(&crowd[i]);
    free(crowd);
}
