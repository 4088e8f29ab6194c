/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MAX_EXTENT = 32768, MAX_STEPS = 1000000000 };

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
    "  --tile N|XxYxZ    cells that one thread block or CPU thread computes at a time\n"
    "  --partition N     upper bound on a partition, in bytes\n" ARGUMENTS_USAGE;

static void parse_box(struct options *options, const char *name, const char *text, int box[AXES])
{
    const char *rest = read_number(text, 1, MAX_EXTENT, &box[X]);
    if (rest && !*rest) {
        box[Y] = box[Z] = box[X];
        return;
    }
    for (int axis = Y; axis < AXES && rest; axis++)
        rest = *rest == 'x' ? read_number(rest + 1, 1, MAX_EXTENT, &box[axis]) : NULL;
    if (!rest || *rest)
        arguments_reject(&options->common, "%s takes N or XxYxZ, each from 1 to %d, not '%s'", name,
                         MAX_EXTENT, text);
}

static void parse_mode(struct options *options, const char *text)
{
    for (options->mode = MODE_HOST; options->mode <= MODE_PERSISTENT; options->mode++)
        if (strcmp(text, mode_names[options->mode]) == 0)
            return;
    arguments_reject(&options->common, "--mode takes host, stream, graph or persistent, not '%s'",
                     text);
}

static bool parse_option(void *context, const char *name, const char *text)
{
    struct options *options = context;
    if (strcmp(name, "--size") == 0)
        parse_box(options, name, text, options->cells);
    else if (strcmp(name, "--steps") == 0)
        arguments_number(&options->common, name, text, 1, MAX_STEPS, &options->steps);
    else if (strcmp(name, "--mode") == 0)
        parse_mode(options, text);
    else if (strcmp(name, "--tile") == 0)
        parse_box(options, name, text, options->tile);
    else if (strcmp(name, "--partition") == 0)
        arguments_number(&options->common, name, text, 1, INT_MAX, &options->partition_bytes);
    else
        return false;
    return true;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .common.repetitions = 11,
        .cells = {64, 64, 64},
        .steps = AUTOMATIC,
        .mode = AUTOMATIC,
        .tile = {AUTOMATIC, AUTOMATIC, AUTOMATIC},
        .partition_bytes = AUTOMATIC,
    };

    arguments_parse(&options.common, argc, argv, parse_option, &options);
    if (options.common.help || options.common.error[0])
        return options;

    double cells = (double)options.cells[X] * options.cells[Y] * options.cells[Z];
    if (cells > INT_MAX)
        arguments_reject(&options.common,
                         "--size may have at most %d cells: rank 0 holds the whole reference",
                         INT_MAX);
    /* A billion updates take the serial reference a second or two. */
    if (options.steps == AUTOMATIC)
        options.steps = (int)fmax(8, fmin(200, 1e9 / cells));
    return options;
}
