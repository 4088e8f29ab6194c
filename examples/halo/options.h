/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef HALO_OPTIONS_H
#define HALO_OPTIONS_H

#include "common/arguments.h"
#include "geometry.h"

/* Who starts and completes the rounds. CPU ranks treat the first four alike. */
enum mode { MODE_HOST, MODE_STREAM, MODE_GRAPH, MODE_PERSISTENT, MODE_ISEND };

struct options {
    struct arguments common;
    int cells[AXES];
    int steps;
    /* These may be AUTOMATIC. */
    int mode;
    int tile[AXES];
    int partition_bytes;
};

extern const char *const mode_names[];
extern const char options_usage[];

struct options options_parse(int argc, char **argv);

#endif
