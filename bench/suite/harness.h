/* SPDX-License-Identifier: BSD-3-Clause */
/* Measures one case: its methods take turns, so that a drift in the machine's speed hits all. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "pattern.h"

struct spread {
    double lower; /* quartile */
    double median;
    double upper; /* quartile */
};

/* Times are in seconds. */
struct result {
    bool measured;
    const char *route;
    int rounds; /* in a repetition */
    int repetitions;
    struct spread time;
    double p99;
    struct spread ratio; /* to partix's time in the same repetition; NAN without partix */
    double cpu_share;    /* of one core, on the busiest rank */
    double second_figure;
};

/* Collective. */
void harness_measure(const struct pattern *pattern, struct shape shape,
                     struct result results[METHODS]);

#endif
