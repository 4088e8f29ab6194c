/* SPDX-License-Identifier: BSD-3-Clause */
/* Command lines of the form "--name value", and the options that both programs take. */
#ifndef EXAMPLE_ARGUMENTS_H
#define EXAMPLE_ARGUMENTS_H

#include <stdbool.h>

enum { AUTOMATIC = -1 };

struct arguments {
    int repetitions;
    /* These may be AUTOMATIC. */
    int gpu_ranks;
    int threads;

    bool help;
    char error[160]; /* empty if the command line is good */
};

/* The end of a usage text. */
#define ARGUMENTS_USAGE                                                                            \
    "  --gpu-ranks N     the first N ranks use a GPU and the others CPU threads; exits with\n"     \
    "                    77 if a GPU is missing (default: each rank that finds a GPU uses it)\n"   \
    "  --threads N       threads of a CPU rank (default: its spare cores, from 1 to 4)\n"          \
    "  --help\n"

/* Takes one of a program's own options. False for any other name. */
typedef bool option_parser(void *options, const char *name, const char *text);

/* Stops at --help or the first error. `repetitions` must hold its default. */
void arguments_parse(struct arguments *arguments, int argc, char **argv, option_parser *parse_own,
                     void *options);

void arguments_number(struct arguments *arguments, const char *name, const char *text, int low,
                      int high, int *number);

__attribute__((format(printf, 2, 3))) void arguments_reject(struct arguments *arguments,
                                                            const char *format, ...);

/* Returns the text after the number, or NULL. */
const char *read_number(const char *text, int low, int high, int *number);

#endif
