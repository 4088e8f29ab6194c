/* SPDX-License-Identifier: BSD-3-Clause */
/* The patterns whose figure is the time of whole rounds. */
#include "job.h"
#include "pattern.h"
#include "support/measure.h"

static void play_pingpong(const struct trial *trial)
{
    struct channel *send = trial->sends[0];
    struct channel *receive = trial->receives[0];

    if (job.ranks == 1) {
        trial_exchange(trial);
        trial_exchange(trial);
        return;
    }
    channel_start(receive);
    if (!job.leads)
        channel_wait(receive);
    channel_start(send);
    channel_produce_all(send);
    channel_wait(send);
    if (job.leads)
        channel_wait(receive);
}

/* Link `axis` goes up that axis of a grid of all ranks, and link `axes + axis` goes down it. */
static struct links connect_grid(int axes, int periodic)
{
    struct links links = {.count = 2 * axes};
    int extents[] = {0, 0, 0};
    MPI_Comm grid;

    MPI_Dims_create(job.ranks, axes, extents);
    MPI_Cart_create(MPI_COMM_WORLD, axes, extents, (int[]){periodic, periodic, periodic}, 0, &grid);
    for (int axis = 0; axis < axes; axis++) {
        MPI_Cart_shift(grid, axis, 1, &links.from[axis], &links.to[axis]);
        MPI_Cart_shift(grid, axis, -1, &links.from[axes + axis], &links.to[axes + axis]);
    }
    MPI_Comm_free(&grid);
    return links;
}

static struct links connect_halo(void)
{
    return connect_grid(3, true);
}

enum { SWEEP_AXES = 2 };

static struct links connect_sweep(void)
{
    return connect_grid(SWEEP_AXES, false);
}

static void sweep_one_way(const struct trial *trial, int first_link)
{
    struct trial wave = {.link_count = SWEEP_AXES};
    for (int axis = 0; axis < SWEEP_AXES; axis++) {
        wave.sends[axis] = trial->sends[first_link + axis];
        wave.receives[axis] = trial->receives[first_link + axis];
    }
    double step_seconds = trial->compute_seconds / trial->shape.partitions;

    trial_each(&wave, channel_start);
    for (int place = 0; place < trial->shape.partitions; place++) {
        for (int axis = 0; axis < SWEEP_AXES; axis++)
            if (wave.receives[axis])
                channel_await_partition(wave.receives[axis], wave.receives[axis]->order[place]);
        if (step_seconds > 0)
            job_compute_until(bench_now() + step_seconds);
        for (int axis = 0; axis < SWEEP_AXES; axis++)
            if (wave.sends[axis])
                channel_produce(wave.sends[axis], place, 1);
    }
    trial_each(&wave, channel_wait);
}

/* The way back keeps the first corner from running rounds ahead of the last. */
static void play_sweep(const struct trial *trial)
{
    sweep_one_way(trial, 0);
    sweep_one_way(trial, SWEEP_AXES);
}

const struct pattern pattern_pingpong = {
    .name = "pingpong",
    .figure = "half of a round trip",
    .connect = links_both_ways,
    .play = play_pingpong,
    .legs = 2,
};

const struct pattern pattern_exchange = {
    .name = "exchange",
    .figure = "a round in both directions at once",
    .connect = links_both_ways,
    .play = trial_exchange,
    .legs = 1,
};

const struct pattern pattern_halo = {
    .name = "halo",
    .figure = "a round with the six neighbours on a periodic 3-D grid",
    .connect = connect_halo,
    .play = trial_exchange,
    .legs = 1,
};

const struct pattern pattern_sweep = {
    .name = "sweep",
    .figure = "a wavefront from corner to corner of a 2-D grid, with its computing",
    .connect = connect_sweep,
    .play = play_sweep,
    .legs = 2,
    .needs_two_ranks = true,
};
