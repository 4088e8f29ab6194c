/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. docs/benchmarks.md describes it. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_SHAPES = 1024, MAX_PATTERNS = 32 };

enum method {
    METHOD_PARTIX,
    METHOD_PARTIX_HOST,    /* host calls, whatever the trigger */
    METHOD_PARTIX_CROWDED, /* beside other requests that are idle */
    METHOD_LIBRARY,
    METHOD_PERSISTENT,
    METHOD_ISEND,
    METHODS
};
enum trigger { TRIGGER_HOST, TRIGGER_FLAGS, TRIGGER_KERNEL };
enum memory { MEMORY_MALLOC, MEMORY_ALLOC_MEM, MEMORY_PINNED, MEMORY_DEVICE };
enum order { ORDER_FORWARD, ORDER_REVERSED, ORDER_SHUFFLED };
enum noise { NOISE_SINGLE, NOISE_UNIFORM, NOISE_GAUSSIAN };

/* Each list ends in NULL. */
extern const char *const method_names[],
    *const trigger_names[], *const memory_names[], *const order_names[], *const noise_names[];

struct shape {
    int partitions;
    int partition_bytes;
};

struct options {
    int pattern_count;
    const struct pattern *patterns[MAX_PATTERNS];
    int shape_count;
    struct shape shapes[MAX_SHAPES];
    bool methods[METHODS];
    bool methods_named;
    enum trigger trigger;
    enum memory memory;
    enum order order;
    enum noise noise_model;
    const char *route; /* or NULL */
    bool rewrite;
    int threads;
    int idle_requests;
    double compute_seconds; /* negative: chosen by size */
    double quiet_seconds;   /* negative: chosen by the pattern */
    double noise;
    double case_seconds;
    int rounds;      /* 0: chosen by time */
    int repetitions; /* 0: chosen by time */
    int warm_up_rounds;
    unsigned timeout_seconds;
    const char *csv; /* or NULL */
    bool help;
    char error[240];
};

extern struct options options;

/* Runs before MPI starts, since the thread level depends on it. A fault is left in `error`. */
void options_parse(int argc, char **argv);
void options_print_help(void);

static inline size_t shape_bytes(struct shape shape)
{
    return (size_t)shape.partitions * (size_t)shape.partition_bytes;
}

static inline bool method_is_partix(enum method method)
{
    return method < METHOD_LIBRARY;
}

static inline bool method_is_partitioned(enum method method)
{
    return method <= METHOD_LIBRARY;
}

#endif
