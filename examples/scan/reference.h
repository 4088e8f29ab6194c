/* SPDX-License-Identifier: BSD-3-Clause */
/* The input, and the serial sum that the output must equal. */
#ifndef SCAN_REFERENCE_H
#define SCAN_REFERENCE_H

#include "scan.h"

/* One rank's columns of the batch. */
struct share {
    int rows;
    size_t start;
    size_t length;
};

/* Each seed gives other values, so that a carry left from an earlier run is wrong. */
void reference_fill(struct share share, unsigned seed, scan_value *input);

/* Adds up each row from its first column, with no help from the other ranks. */
long long reference_count_errors(struct share share, unsigned seed, const scan_value *output);

#endif
