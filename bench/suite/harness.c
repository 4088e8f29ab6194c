/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include "job.h"
#include "stage.h"
#include "support/measure.h"

enum { FEWEST_REPETITIONS = 3, MOST_REPETITIONS = 21, MOST_CHOSEN_ROUNDS = 100000 };

enum { TRIES = 4 };
static const double TRY_SECONDS = 0.5e-3;
static const double LONGEST_CALIBRATION_SECONDS = 10e-3;

/* Longer rounds flush the caches anyway, and a warm-up would only take time from the samples. */
static const double LONGEST_WARMED_SECONDS = 4e-3;

/* Keeps ratios finite where a time is below what the clocks resolve. */
static const double SHORTEST_SECONDS = 1e-12;

struct contender {
    enum method method;
    const struct trial *trial;
    int rounds;
    double round_seconds; /* with all that is not timed */
    int sample_count;
    double *samples;
    double *second_figures;
    double medians[BENCH_MAX_REPETITIONS];
    double wall_seconds;
    double cpu_seconds;
};

struct contest {
    const struct pattern *pattern;
    struct shape shape;
    struct stage *stage;
    int count;
    struct contender contenders[METHODS];
};

static void take_greatest(double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void begin_turn(const struct contest *contest, enum method method)
{
    /* First, so that a rank that is done never blames the next method for a hang in this one. */
    MPI_Barrier(MPI_COMM_WORLD);
    job_describe("%s %dx%d through %s", contest->pattern->name, contest->shape.partitions,
                 contest->shape.partition_bytes, method_names[method]);
    job_watch(options.timeout_seconds);
}

static bool sits_out(const struct trial *trial)
{
    for (int link = 0; link < trial->link_count; link++)
        if (trial->sends[link] || trial->receives[link])
            return false;
    return true;
}

static void play(const struct pattern *pattern, const struct trial *trial, int rounds)
{
    if (sits_out(trial))
        return;
    for (int round = 0; round < rounds; round++) {
        if (pattern->play)
            pattern->play(trial);
        else
            pattern->sample(trial);
    }
}

static void verify(const struct contest *contest, const struct contender *contender)
{
    stage_fill(contest->stage, contender->trial);
    play(contest->pattern, contender->trial, 1);
    stage_check(contest->stage, contender->trial);
}

static double time_per_round(const struct contest *contest, const struct trial *trial, int rounds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    play(contest->pattern, trial, rounds);
    double seconds = (bench_now() - start) / rounds;
    take_greatest(&seconds, 1);
    return fmax(seconds, SHORTEST_SECONDS);
}

static void choose_rounds(const struct contest *contest, struct contender *contender)
{
    double turn_seconds = options.case_seconds / contest->count /
                          (options.repetitions ? options.repetitions : MOST_REPETITIONS);

    /* The least of a few tries, since one that loses its core would leave a turn too short. */
    double least = INFINITY;
    double spent = 0;
    for (int try = 0, rounds = 1; try < TRIES && spent < LONGEST_CALIBRATION_SECONDS; try++) {
        double seconds = time_per_round(contest, contender->trial, rounds);
        spent += seconds * rounds;
        least = fmin(least, seconds);
        rounds = (int)fmax(1, fmin(8 * rounds, TRY_SECONDS / least));
    }
    contender->round_seconds = least;
    double fitting = fmin(turn_seconds / contender->round_seconds, MOST_CHOSEN_ROUNDS);
    contender->rounds = options.rounds ? options.rounds : (int)fmax(1, fitting);
}

static int warm_up_rounds(const struct contender *contender)
{
    bool skips = options.warm_up_rounds == 1 && contender->round_seconds > LONGEST_WARMED_SECONDS;
    return skips ? 0 : options.warm_up_rounds;
}

static int choose_repetitions(const struct contest *contest)
{
    double seconds = 0;
    for (const struct contender *c = contest->contenders; c < contest->contenders + contest->count;
         c++)
        seconds += c->round_seconds * (c->rounds + warm_up_rounds(c));
    double fitting = fmin(ceil(options.case_seconds / seconds), MOST_REPETITIONS);
    return options.repetitions ? options.repetitions : (int)fmax(FEWEST_REPETITIONS, fitting);
}

static int samples_per_turn(const struct contest *contest, const struct contender *contender)
{
    return contest->pattern->play ? 1 : contender->rounds;
}

static void take_turn(const struct contest *contest, struct contender *contender, int repetition)
{
    const struct pattern *pattern = contest->pattern;
    double *samples = contender->samples + contender->sample_count;
    double *second_figures = contender->second_figures + contender->sample_count;
    int count = samples_per_turn(contest, contender);

    begin_turn(contest, contender->method);
    struct channel *crowd = contender->method == METHOD_PARTIX_CROWDED ? crowd_create() : NULL;
    job_align_clocks();
    play(pattern, contender->trial, warm_up_rounds(contender));

    /* The CPU clock is a system call, so it is read outside the timed part. */
    double outer_start = bench_now();
    double cpu_start = bench_cpu_seconds();
    if (pattern->play) {
        double start = bench_now();
        play(pattern, contender->trial, contender->rounds);
        samples[0] = (bench_now() - start) / contender->rounds / pattern->legs;
    } else if (!sits_out(contender->trial)) {
        for (int i = 0; i < count; i++) {
            struct sample sample = pattern->sample(contender->trial);
            samples[i] = sample.seconds;
            second_figures[i] = sample.second_figure;
        }
    }
    contender->cpu_seconds += bench_cpu_seconds() - cpu_start;
    contender->wall_seconds += bench_now() - outer_start;

    take_greatest(samples, count);
    take_greatest(second_figures, count);
    contender->medians[repetition] = fmax(bench_median(samples, count), SHORTEST_SECONDS);
    contender->sample_count += count;
    if (crowd)
        crowd_destroy(crowd);
}

static struct spread spread_of(double *values, int count)
{
    return (struct spread){bench_percentile(values, count, 25), bench_median(values, count),
                           bench_percentile(values, count, 75)};
}

static struct spread ratio_to_partix(const struct contest *contest,
                                     const struct contender *contender, int repetitions)
{
    const struct contender *first = &contest->contenders[0];
    double ratios[BENCH_MAX_REPETITIONS];

    if (first->method != METHOD_PARTIX)
        return (struct spread){NAN, NAN, NAN};
    for (int i = 0; i < repetitions; i++)
        ratios[i] = contender->medians[i] / first->medians[i];
    return spread_of(ratios, repetitions);
}

static double second_figure(const struct contest *contest, const struct contender *contender)
{
    if (contest->pattern->second_figure != EARLY_SHARE)
        return bench_median(contender->second_figures, contender->sample_count);
    double sum = 0;
    for (int i = 0; i < contender->sample_count; i++)
        sum += contender->second_figures[i];
    return sum / contender->sample_count;
}

static struct result summarise(const struct contest *contest, const struct contender *contender,
                               int repetitions)
{
    const struct channel *send = contender->trial->sends[0];
    struct result result = {
        .measured = true,
        .route = send ? channel_route(send) : "",
        .rounds = contender->rounds,
        .repetitions = repetitions,
        .time = spread_of(contender->samples, contender->sample_count),
        .ratio = ratio_to_partix(contest, contender, repetitions),
        .cpu_share =
            sits_out(contender->trial) ? 0 : contender->cpu_seconds / contender->wall_seconds,
        .second_figure = second_figure(contest, contender),
    };
    result.p99 = bench_percentile(contender->samples, contender->sample_count, 99);
    take_greatest(&result.cpu_share, 1);
    return result;
}

static void enter_contenders(struct contest *contest)
{
    for (enum method method = 0; method < METHODS; method++) {
        /* The figures of overlap are relative to one plain send. */
        bool needed = contest->pattern->second_figure == UNDER_WAY && method == METHOD_ISEND;
        if (needed || (options.methods[method] && pattern_takes(contest->pattern, method)))
            contest->contenders[contest->count++].method = method;
    }
    for (struct contender *c = contest->contenders; c < contest->contenders + contest->count; c++) {
        begin_turn(contest, c->method);
        c->trial = stage_open_trial(contest->stage, c->method);
        verify(contest, c);
        choose_rounds(contest, c);
    }
}

void harness_measure(const struct pattern *pattern, struct shape shape,
                     struct result results[METHODS])
{
    struct contest contest = {pattern, shape, stage_create(pattern, shape), 0, {{0}}};
    struct contender *contenders = contest.contenders;

    enter_contenders(&contest);
    int repetitions = choose_repetitions(&contest);
    for (struct contender *c = contenders; c < contenders + contest.count; c++) {
        size_t count = (size_t)repetitions * (size_t)samples_per_turn(&contest, c);
        c->samples = job_allocate(count, sizeof *c->samples);
        c->second_figures = job_allocate(count, sizeof *c->second_figures);
    }

    for (int repetition = 0; repetition < repetitions; repetition++)
        for (int i = 0; i < contest.count; i++)
            take_turn(&contest, &contenders[repetition % 2 ? contest.count - 1 - i : i],
                      repetition);

    for (enum method method = 0; method < METHODS; method++)
        results[method].measured = false;
    for (struct contender *c = contenders; c < contenders + contest.count; c++) {
        begin_turn(&contest, c->method);
        verify(&contest, c);
        results[c->method] = summarise(&contest, c, repetitions);
        free(c->samples);
        free(c->second_figures);
    }
    job_describe("%s %dx%d while freeing", pattern->name, shape.partitions, shape.partition_bytes);
    stage_destroy(contest.stage);
}
