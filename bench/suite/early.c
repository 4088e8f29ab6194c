/* SPDX-License-Identifier: BSD-3-Clause */
/* The patterns in which the sender computes, timed from its mark to an event on the receiver. */
#include "job.h"
#include "pattern.h"
#include "support/measure.h"

/* Lets the receiver begin to poll. */
static const double DEFAULT_QUIET_SECONDS = 20e-6;

static void start_together(const struct trial *trial)
{
    trial_each(trial, channel_start);
    job_meet_partner();
}

static struct sample sample_tail(const struct trial *trial)
{
    struct channel *send = trial->sends[0];
    struct channel *receive = trial->receives[0];
    int last = trial->shape.partitions - 1;
    double marked = 0;
    double completed = 0;

    start_together(trial);
    if (send) {
        channel_produce(send, 0, last);
        job_compute_until(bench_now() + trial->compute_seconds);
        marked = bench_now();
        channel_produce(send, last, 1);
    }
    if (receive) {
        channel_wait(receive);
        completed = bench_now();
    }
    if (send)
        channel_wait(send);

    job_times_to_leader(&completed, 1);
    return (struct sample){.seconds = send ? completed - marked : 0};
}

static double await_first(struct channel *receive)
{
    channel_await_partition(receive, receive->order[0]);
    return bench_now();
}

/* The sender marks the rest after a fixed time, so a method that never sends early ends too. */
static struct sample sample_first(const struct trial *trial)
{
    struct channel *send = trial->sends[0];
    struct channel *receive = trial->receives[0];
    double quiet = options.quiet_seconds < 0 ? DEFAULT_QUIET_SECONDS : options.quiet_seconds;
    double marked = 0;
    double resumed = 0;

    start_together(trial);
    if (send) {
        job_compute_until(bench_now() + quiet);
        marked = bench_now();
        channel_produce(send, 0, 1);
    }

    /* Alone, a rank polls in place of computing. Only partix promises that this ends. */
    bool polls_early = receive && (!send || method_is_partix(send->method));
    double seen = polls_early ? await_first(receive) : 0;
    if (send) {
        if (!polls_early)
            job_compute_until(bench_now() + trial->compute_seconds);
        resumed = bench_now();
        channel_produce(send, 1, trial->shape.partitions - 1);
    }
    if (receive && !polls_early)
        seen = await_first(receive);
    trial_each(trial, channel_wait);

    job_times_to_leader(&seen, 1);
    return send ? (struct sample){seen - marked, seen <= resumed} : (struct sample){0};
}

/* Each partition stands for a thread that computes, is delayed by its noise, and marks. */
static void mark_when_due(const struct trial *trial, double due)
{
    int partitions = trial->shape.partitions;

    for (int place = 0, end = 0; place < partitions; place = end) {
        double now = bench_now();
        while (end < partitions && due + trial->delays[end] <= now)
            end++;
        channel_produce(trial->sends[0], place, end - place);
    }
}

/* Reads the clock only on catching up with the sender, since that costs more than a Parrived. */
static void note_arrivals(const struct trial *trial)
{
    struct channel *receive = trial->receives[0];
    int partitions = trial->shape.partitions;

    for (int place = 0, end = 0; place < partitions;) {
        channel_await_partition(receive, receive->order[end++]);
        while (end < partitions && channel_has_partition(receive, receive->order[end]))
            end++;
        for (double now = bench_now(); place < end; place++)
            trial->arrivals[place] = now;
    }
}

/* A partition is under way from when it is due, even if earlier marks hold up its own. */
static struct sample sample_overlap(const struct trial *trial)
{
    start_together(trial);
    double due = bench_now() + trial->compute_seconds;
    if (job.leads)
        mark_when_due(trial, due);
    else
        note_arrivals(trial);
    trial_each(trial, channel_wait);
    job_times_to_leader(trial->arrivals, trial->shape.partitions);
    if (!job.leads)
        return (struct sample){0};

    double under_way = 0;
    double marked = 0;
    double arrived = 0;
    for (int place = 0; place < trial->shape.partitions; place++) {
        marked = due + trial->delays[place];
        under_way += trial->arrivals[place] - fmax(marked, arrived);
        arrived = trial->arrivals[place];
    }
    return (struct sample){arrived - marked, under_way};
}

const struct pattern pattern_tail = {
    .name = "tail",
    .figure = "from the last Pready, long after the others, to the receiver's completion",
    .connect = links_one_way,
    .sample = sample_tail,
};

const struct pattern pattern_first = {
    .name = "first",
    .figure = "from a lone Pready to a true Parrived, while the sender computes",
    .connect = links_one_way,
    .sample = sample_first,
    .second_figure = EARLY_SHARE,
};

const struct pattern pattern_overlap = {
    .name = "overlap",
    .figure = "from the end of noisy computing to the last arrival",
    .connect = links_one_way,
    .sample = sample_overlap,
    .second_figure = UNDER_WAY,
    .needs_two_ranks = true,
};
