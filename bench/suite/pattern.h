/* SPDX-License-Identifier: BSD-3-Clause */
/* A pattern says who talks to whom, and plays one round. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include "channel.h"

enum { MAX_LINKS = 6 };

/* A rank's i-th send matches the i-th receive of its peer. MPI_PROC_NULL leaves one out. */
struct links {
    int count;
    int to[MAX_LINKS];
    int from[MAX_LINKS];
};

/* One rank's part in one case, through one method. An end that is left out is NULL. */
struct trial {
    struct shape shape;
    int link_count;
    struct channel *sends[MAX_LINKS];
    struct channel *receives[MAX_LINKS];
    double compute_seconds;
    const double *delays; /* for each place in the order, ascending: its noise, in seconds */
    double *arrivals;     /* room for a time at each place */
};

/* A rank that has nothing to report gives zeros. The greatest over all ranks counts. */
struct sample {
    double seconds;
    double second_figure;
};

struct pattern {
    const char *name;
    const char *figure; /* what it times */
    struct links (*connect)(void);

    /* Either rounds are timed together, and each is `legs` times the figure, ... */
    void (*play)(const struct trial *trial);
    int legs;
    /* ... or each times itself. */
    struct sample (*sample)(const struct trial *trial);

    enum second_figure { NO_FIGURE, EARLY_SHARE, UNDER_WAY, MISS_COST, INIT_COST } second_figure;
    bool times_calls; /* Pready or Parrived themselves */
    bool needs_two_ranks;
};

extern const struct pattern *const all_patterns[]; /* ends in NULL */
extern const struct pattern pattern_pingpong, pattern_exchange, pattern_halo, pattern_sweep,
    pattern_tail, pattern_first, pattern_overlap, pattern_pready, pattern_parrived, pattern_setup,
    pattern_idle;

const struct pattern *pattern_named(const char *name);
bool pattern_takes(const struct pattern *pattern, enum method method);

/* Between partners: in both directions, or from the leader only. */
struct links links_both_ways(void);
struct links links_one_way(void);

/* Applies the action to each end that is not left out, receives first. */
void trial_each(const struct trial *trial, void (*action)(struct channel *channel));

/* Starts every end, marks everything and waits. */
void trial_exchange(const struct trial *trial);

#endif
