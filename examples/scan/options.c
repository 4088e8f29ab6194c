/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <limits.h>
#include <string.h>

enum { MAX_ROWS = 1 << 24, DEFAULT_LENGTH = 65536 };

const char options_usage[] =
    "Usage: mpiexec -n RANKS scan [OPTION VALUE]...\n"
    "Prefix sums of rows that run across the ranks, verified, and timed beside MPI_Exscan.\n"
    "\n"
    "  --rows N          independent sums (default 256)\n"
    "  --length N|A,B,.. values in a row, split evenly (default 65536), or those of each rank\n"
    "  --partitions N    the most groups of rows, each with one partition (default 8)\n"
    "  --repetitions N   timed runs of each version (default 21)\n" ARGUMENTS_USAGE;

static void split_evenly(struct options *options, size_t row_length)
{
    size_t ranks = (size_t)options->ranks;
    size_t rank = (size_t)options->rank;
    options->row_length = row_length;
    options->share.start = row_length * rank / ranks;
    options->share.length = row_length * (rank + 1) / ranks - options->share.start;
}

static void parse_lengths(struct options *options, const char *text)
{
    const char *rest = text;
    int count = 0;
    options->row_length = 0;
    do {
        int length;
        rest = read_number(count == 0 ? rest : rest + 1, 0, INT_MAX, &length);
        if (!rest || (*rest && *rest != ',')) {
            arguments_reject(&options->common,
                             "--length takes N or A,B,..., each from 0 to %d, not '%s'", INT_MAX,
                             text);
            return;
        }
        if (count++ == options->rank) {
            options->share.start = options->row_length;
            options->share.length = (size_t)length;
        }
        options->row_length += (size_t)length;
    } while (*rest);

    if (count == 1)
        split_evenly(options, options->row_length);
    else if (count != options->ranks)
        arguments_reject(&options->common, "--length lists %d ranks, but the job has %d", count,
                         options->ranks);
}

static bool parse_option(void *context, const char *name, const char *text)
{
    struct options *options = context;
    if (strcmp(name, "--rows") == 0)
        arguments_number(&options->common, name, text, 1, MAX_ROWS, &options->share.rows);
    else if (strcmp(name, "--length") == 0)
        parse_lengths(options, text);
    else if (strcmp(name, "--partitions") == 0)
        arguments_number(&options->common, name, text, 1, MAX_ROWS, &options->partitions);
    else
        return false;
    return true;
}

struct options options_parse(int argc, char **argv, int rank, int ranks)
{
    struct options options = {
        .common.repetitions = 21,
        .rank = rank,
        .ranks = ranks,
        .share.rows = 256,
        .partitions = 8,
    };
    split_evenly(&options, DEFAULT_LENGTH);
    arguments_parse(&options.common, argc, argv, parse_option, &options);

    if (!options.common.error[0] && (double)options.row_length * options.share.rows > INT_MAX)
        arguments_reject(&options.common,
                         "--rows times --length may be at most %d: one rank adds up all values to "
                         "check them",
                         INT_MAX);
    return options;
}
