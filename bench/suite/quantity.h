/* SPDX-License-Identifier: BSD-3-Clause */
/* Sizes and durations as people type them. Each function is false for any other text. */
#ifndef BENCH_QUANTITY_H
#define BENCH_QUANTITY_H

#include <stdbool.h>

/* From 1 to INT_MAX, as in 100, 64k, 1.5M or 2 MiB. Every unit is a power of 1024. */
bool quantity_size(const char *text, int *size);

/* As in 0, 50us or 1.5 s. */
bool quantity_duration(const char *text, double *seconds);

/* As in 4 or 4%. */
bool quantity_percentage(const char *text, double *fraction);

/* Whether the text starts with a unit, as the second word of "2 MiB" does. */
bool quantity_starts_with_unit(const char *text);

#endif
