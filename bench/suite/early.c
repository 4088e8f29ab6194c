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

/* Returns when the receiver had everything, on the leader's clock. */
static double finish(const struct trial *trial)
{
    double completed = 0;
    struct channel *receive = trial->receives[0];

    if (receive) {
        channel_wait(receive);
        completed = bench_now();
    }
    if (trial->sends[0])
        channel_wait(trial->sends[0]);
    return job_time_to_leader(completed);
}

static struct sample sample_tail(const struct trial *trial)
{
    struct channel *send = trial->sends[0];
    int last = trial->shape.partitions - 1;

    start_together(trial);
    if (!send) {
        finish(trial);
        return (struct sample){0};
    }
    channel_produce(send, 0, last);
    job_compute_until(bench_now() + trial->compute_seconds);
    double marked = bench_now();
    channel_produce(send, last, 1);
    return (struct sample){.seconds = finish(trial) - marked};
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

    seen = job_time_to_leader(seen);
    return send ? (struct sample){seen - marked, seen <= resumed} : (struct sample){0};
}

/* Each partition stands for a thread that computes, is delayed by its noise, and marks. */
static struct sample sample_overlap(const struct trial *trial)
{
    struct channel *send = trial->sends[0];
    int last = trial->shape.partitions - 1;

    start_together(trial);
    if (!send) {
        finish(trial);
        return (struct sample){0};
    }

    double due = bench_now() + trial->compute_seconds;
    job_compute_until(due + trial->delays[0]);
    double first_mark = bench_now();
    for (int place = 0; place < last;) {
        double late = bench_now() - due;
        int end = place;
        while (end < last && trial->delays[end] <= late)
            end++;
        channel_produce(send, place, end - place);
        place = end;
    }
    /* The threads would have joined by now, however long the marks have taken. */
    double joined = due + trial->delays[last];
    job_compute_until(joined);
    channel_produce(send, last, 1);

    double completed = finish(trial);
    return (struct sample){completed - joined, completed - first_mark};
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
    .figure = "from the end of noisy computing to the receiver's completion",
    .connect = links_one_way,
    .sample = sample_overlap,
    .second_figure = SPAN,
};
