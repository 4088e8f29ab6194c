/* SPDX-License-Identifier: BSD-3-Clause */
#include "arguments.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/measure.h"

enum { MAX_THREADS = 1024 };

const char *read_number(const char *text, int low, int high, int *number)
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

void arguments_reject(struct arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(arguments->error, sizeof arguments->error, format, values);
    va_end(values);
}

void arguments_number(struct arguments *arguments, const char *name, const char *text, int low,
                      int high, int *number)
{
    const char *rest = read_number(text, low, high, number);
    if (!rest || *rest)
        arguments_reject(arguments, "%s takes a number from %d to %d, not '%s'", name, low, high,
                         text);
}

void arguments_parse(struct arguments *arguments, int argc, char **argv, option_parser *parse_own,
                     void *options)
{
    arguments->gpu_ranks = AUTOMATIC;
    arguments->threads = AUTOMATIC;
    for (int i = 1; i < argc && !arguments->help && !arguments->error[0]; i += 2) {
        const char *name = argv[i];
        const char *text = i + 1 < argc ? argv[i + 1] : "";
        if (strcmp(name, "--help") == 0)
            arguments->help = true;
        else if (strcmp(name, "--repetitions") == 0)
            arguments_number(arguments, name, text, 1, BENCH_MAX_REPETITIONS,
                             &arguments->repetitions);
        else if (strcmp(name, "--gpu-ranks") == 0)
            arguments_number(arguments, name, text, 0, INT_MAX, &arguments->gpu_ranks);
        else if (strcmp(name, "--threads") == 0)
            arguments_number(arguments, name, text, 1, MAX_THREADS, &arguments->threads);
        else if (!parse_own(options, name, text))
            arguments_reject(arguments, "unknown option '%s'; try --help", name);
    }
}
