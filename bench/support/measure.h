/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock, statistics and interleaved comparison that all measurements share. C and C++. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { BENCH_MAX_REPETITIONS = 1001 };

/* One side of a comparison. `run` does one repetition and returns its time, in any unit. */
struct bench_task {
    double (*run)(void *context);
    void *context;
};

struct bench_comparison {
    double subject;  /* median time */
    double baseline; /* median time */
    double speedup;  /* median over the repetitions of baseline / subject */
};

/* Seconds on a clock that all processes of a host share. */
static inline double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds of CPU time that all threads of this process have used. */
static inline double bench_cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static inline int bench_ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values, and interpolates between the two nearest to `percent`. */
static inline double bench_percentile(double *values, int count, double percent)
{
    assert(count > 0 && percent >= 0 && percent <= 100);
    qsort(values, (size_t)count, sizeof *values, bench_ascending);
    double position = percent / 100 * (count - 1);
    int below = (int)position;
    int above = below + 1 < count ? below + 1 : below;
    return values[below] + (position - below) * (values[above] - values[below]);
}

/* Sorts the values. */
static inline double bench_median(double *values, int count)
{
    return bench_percentile(values, count, 50);
}

static inline double bench_geometric_mean(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += log(values[i]);
    return exp(sum / count);
}

/* Runs the two tasks in turns, so that a drift in the machine's speed hits both alike, and swaps
 * which goes first in each repetition. The order is the same on every rank. Warm up before. */
static inline struct bench_comparison bench_compare(struct bench_task subject,
                                                    struct bench_task baseline, int repetitions)
{
    double subject_times[BENCH_MAX_REPETITIONS];
    double baseline_times[BENCH_MAX_REPETITIONS];
    double speedups[BENCH_MAX_REPETITIONS];

    assert(repetitions > 0 && repetitions <= BENCH_MAX_REPETITIONS);
    for (int i = 0; i < repetitions; i++) {
        if (i % 2 == 0)
            subject_times[i] = subject.run(subject.context);
        baseline_times[i] = baseline.run(baseline.context);
        if (i % 2 != 0)
            subject_times[i] = subject.run(subject.context);
        speedups[i] = baseline_times[i] / subject_times[i];
    }

    struct bench_comparison result;
    result.subject = bench_median(subject_times, repetitions);
    result.baseline = bench_median(baseline_times, repetitions);
    result.speedup = bench_median(speedups, repetitions);
    return result;
}

#endif
