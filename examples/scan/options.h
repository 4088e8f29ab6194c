/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef SCAN_OPTIONS_H
#define SCAN_OPTIONS_H

#include "common/arguments.h"
#include "reference.h"

struct options {
    struct arguments common;
    int rank;
    int ranks;
    struct share share; /* this rank's */
    size_t row_length;  /* over all ranks */
    int partitions;
};

extern const char options_usage[];

struct options options_parse(int argc, char **argv, int rank, int ranks);

#endif
