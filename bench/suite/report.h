/* SPDX-License-Identifier: BSD-3-Clause */
/* The table, the CSV file and the progress lines. Every rank calls these; rank 0 writes. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness.h"

void report_open(void);
void report_pattern(const struct pattern *pattern);
void report_case(const struct pattern *pattern, struct shape shape,
                 const struct result results[METHODS]);
void report_means(void);
void report_close(void);

#endif
