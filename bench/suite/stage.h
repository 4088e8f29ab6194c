/* SPDX-License-Identifier: BSD-3-Clause */
/* The buffers and requests of one case, for all of its methods. */
#ifndef BENCH_STAGE_H
#define BENCH_STAGE_H

#include "pattern.h"

struct stage;

struct stage *stage_create(const struct pattern *pattern, struct shape shape);
void stage_destroy(struct stage *stage);

/* Valid until the stage is destroyed. Call it once for each method. */
const struct trial *stage_open_trial(struct stage *stage, enum method method);

/* Around one round, these check every byte of it. Every rank calls them. */
void stage_fill(struct stage *stage, const struct trial *trial);
void stage_check(const struct stage *stage, const struct trial *trial);

/* The idle requests of partix-crowded, between partners. Each has had a round. */
struct channel *crowd_create(void);
void crowd_destroy(struct channel *crowd);

#endif
