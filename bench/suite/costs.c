/* SPDX-License-Identifier: BSD-3-Clause */
/* The patterns that time single calls, set-up and doing nothing. */
#include <omp.h>
#include <sys/param.h>

#include "job.h"
#include "pattern.h"
#include "support/measure.h"

static const double DEFAULT_IDLE_SECONDS = 50e-3;

/* One call for each partition, shared among the threads. Returns the seconds that a call took on
 * the slowest thread. */
static double time_calls(const struct channel *channel)
{
    int partitions = channel->shape.partitions;
    double slowest = 0;

#pragma omp parallel num_threads(MIN(options.threads, partitions)) reduction(max : slowest)
    {
        long long thread = omp_get_thread_num();
        int begin = (int)(thread * partitions / omp_get_num_threads());
        int end = (int)((thread + 1) * partitions / omp_get_num_threads());
#pragma omp barrier
        double start = bench_now();
        for (int place = begin; place < end; place++) {
            if (channel->sends)
                channel_pready(channel, channel->order[place]);
            else
                channel_parrived(channel, channel->order[place]);
        }
        slowest = (bench_now() - start) / (end - begin);
    }
    return slowest;
}

static struct sample sample_pready(const struct trial *trial)
{
    struct sample sample = {0};

    trial_each(trial, channel_start);
    job_meet_partner();
    if (trial->sends[0])
        sample.seconds = time_calls(trial->sends[0]);
    trial_each(trial, channel_wait);
    return sample;
}

static struct sample sample_parrived(const struct trial *trial)
{
    struct channel *receive = trial->receives[0];
    struct sample sample = {0};

    trial_each(trial, channel_start);
    if (receive)
        sample.second_figure = time_calls(receive);
    job_meet_partner();
    if (trial->sends[0])
        channel_produce_all(trial->sends[0]);
    if (receive) {
        for (int partition = 0; partition < trial->shape.partitions; partition++)
            channel_await_partition(receive, partition);
        sample.seconds = time_calls(receive);
    }
    trial_each(trial, channel_wait);
    return sample;
}

/* The first round is part of it, since that is where pairs match. */
static struct sample sample_setup(const struct trial *trial)
{
    job_meet_partner();
    double start = bench_now();
    trial_each(trial, channel_close);
    double closed = bench_now();
    trial_each(trial, channel_open);
    double opened = bench_now();
    trial_exchange(trial);
    return (struct sample){bench_now() - start, opened - closed};
}

static struct sample sample_idle(const struct trial *trial)
{
    double seconds = options.quiet_seconds < 0 ? DEFAULT_IDLE_SECONDS : options.quiet_seconds;
    struct timespec left = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};

    trial_exchange(trial);
    double start = bench_now();
    double used = bench_cpu_seconds();
    while (nanosleep(&left, &left) != 0)
        continue;
    return (struct sample){.seconds = (bench_cpu_seconds() - used) / (bench_now() - start)};
}

const struct pattern pattern_pready = {
    .name = "pready",
    .figure = "one Pready",
    .connect = links_one_way,
    .sample = sample_pready,
    .times_calls = true,
};

const struct pattern pattern_parrived = {
    .name = "parrived",
    .figure = "one Parrived on a partition that has arrived",
    .connect = links_one_way,
    .sample = sample_parrived,
    .second_figure = MISS_COST,
    .times_calls = true,
};

const struct pattern pattern_setup = {
    .name = "setup",
    .figure = "the init calls, first round and freeing of an exchange",
    .connect = links_both_ways,
    .sample = sample_setup,
    .second_figure = INIT_COST,
};

const struct pattern pattern_idle = {
    .name = "idle",
    .figure = "CPU time in each second of sleep after a round; 10000 us is 1% of a core",
    .connect = links_both_ways,
    .sample = sample_idle,
};
