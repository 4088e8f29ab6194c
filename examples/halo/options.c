/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/measure.h"

enum { MAX_EXTENT = 32768, MAX_STEPS = 1000000000, MAX_THREADS = 1024 };

const char *const mode_names[] = {"host", "stream", "graph", "persistent", "isend"};

const char options_usage[] =
    "Usage: mpiexec -n RANKS halo [OPTION VALUE]...\n"
    "A Jacobi stencil on a periodic 3-D grid, verified, and timed beside MPI_Isend.\n"
    "\n"
    "  --size N|XxYxZ    cells in the whole grid (default 64)\n"
    "  --steps N         time steps in a run (default 200, fewer on large grids)\n"
    "  --repetitions N   timed runs of each version (default 11)\n"
    "  --mode MODE       host, stream, graph or persistent; all but host need a GPU\n"
    "                    (default: each one that can run)\n"
    "  --gpu-ranks N     the first N ranks use a GPU and the others CPU threads; exits with\n"
    "                    77 if a GPU is missing (default: each rank that finds a GPU uses it)\n"
    "  --threads N       threads of a CPU rank (default: its spare cores, from 1 to 4)\n"
    "  --tile N|XxYxZ    cells that one thread block or CPU thread computes at a time\n"
    "  --partition N     upper bound on a partition, in bytes\n"
    "  --help\n";

/* Returns the text after the number, or NULL. */
static const char *scan_number(const char *text, int low, int high, int *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (value < low || value > high)
        return NULL;
    *number = (int)value;
    return end;
}

static void parse_number(struct options *options, const char *name, const char *text, int low,
                         int high, int *number)
{
    const char *rest = scan_number(text, low, high, number);
    if (!rest || *rest)
        snprintf(options->error, sizeof options->error, "%s takes a number from %d to %d, not '%s'",
                 name, low, high, text);
}

static void parse_box(struct options *options, const char *name, const char *text, int box[AXES])
{
    const char *rest = scan_number(text, 1, MAX_EXTENT, &box[X]);
    if (rest && !*rest) {
        box[Y] = box[Z] = box[X];
        return;
    }
    for (int axis = Y; axis < AXES && rest; axis++)
        rest = *rest == 'x' ? scan_number(rest + 1, 1, MAX_EXTENT, &box[axis]) : NULL;
    if (!rest || *rest)
        snprintf(options->error, sizeof options->error,
                 "%s takes N or XxYxZ, each from 1 to %d, not '%s'", name, MAX_EXTENT, text);
}

static void parse_mode(struct options *options, const char *text)
{
    for (options->mode = MODE_HOST; options->mode <= MODE_PERSISTENT; options->mode++)
        if (strcmp(text, mode_names[options->mode]) == 0)
            return;
    snprintf(options->error, sizeof options->error,
             "--mode takes host, stream, graph or persistent, not '%s'", text);
}

static void parse_option(struct options *options, const char *name, const char *text)
{
    if (strcmp(name, "--help") == 0)
        options->help = true;
    else if (strcmp(name, "--size") == 0)
        parse_box(options, name, text, options->cells);
    else if (strcmp(name, "--steps") == 0)
        parse_number(options, name, text, 1, MAX_STEPS, &options->steps);
    else if (strcmp(name, "--repetitions") == 0)
        parse_number(options, name, text, 1, BENCH_MAX_REPETITIONS, &options->repetitions);
    else if (strcmp(name, "--mode") == 0)
        parse_mode(options, text);
    else if (strcmp(name, "--gpu-ranks") == 0)
        parse_number(options, name, text, 0, INT_MAX, &options->gpu_ranks);
    else if (strcmp(name, "--threads") == 0)
        parse_number(options, name, text, 1, MAX_THREADS, &options->threads);
    else if (strcmp(name, "--tile") == 0)
        parse_box(options, name, text, options->tile);
    else if (strcmp(name, "--partition") == 0)
        parse_number(options, name, text, 1, INT_MAX, &options->partition_bytes);
    else
        snprintf(options->error, sizeof options->error, "unknown option '%s'; try --help", name);
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .cells = {64, 64, 64},
        .steps = AUTOMATIC,
        .repetitions = 11,
        .mode = AUTOMATIC,
        .gpu_ranks = AUTOMATIC,
        .threads = AUTOMATIC,
        .tile = {AUTOMATIC, AUTOMATIC, AUTOMATIC},
        .partition_bytes = AUTOMATIC,
    };

    for (int i = 1; i < argc; i += 2) {
        parse_option(&options, argv[i], i + 1 < argc ? argv[i + 1] : "");
        if (options.help || options.error[0])
            return options;
    }

    double cells = (double)options.cells[X] * options.cells[Y] * options.cells[Z];
    if (cells > INT_MAX)
        snprintf(options.error, sizeof options.error,
                 "--size may have at most %d cells: rank 0 holds the whole reference", INT_MAX);
    /* A billion updates take the serial reference a second or two. */
    if (options.steps == AUTOMATIC)
        options.steps = (int)fmax(8, fmin(200, 1e9 / cells));
    return options;
}
