/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef HALO_OPTIONS_H
#define HALO_OPTIONS_H

#include "geometry.h"

/* Who starts and completes the rounds. CPU ranks treat the first four alike. */
enum mode { MODE_HOST, MODE_STREAM, MODE_GRAPH, MODE_PERSISTENT, MODE_ISEND };

enum { AUTOMATIC = -1 };

struct options {
    int cells[AXES];
    int steps;
    int repetitions;
    /* These may be AUTOMATIC. */
    int mode;
    int gpu_ranks;
    int threads;
    int tile[AXES];
    int partition_bytes;

    bool help;
    char error[160]; /* empty if the command line is good */
};

extern const char *const mode_names[];
extern const char options_usage[];

struct options options_parse(int argc, char **argv);

#endif
