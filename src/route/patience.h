/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells a waiting receiver when to look for single partitions, which slows a busy sender. */
#ifndef PARTIX_ROUTE_PATIENCE_H
#define PARTIX_ROUTE_PATIENCE_H

#include "base/clock.h"

#include <stdbool.h>

/* Longer than a busy sender takes to announce its next step, also on a slow processor. */
#define PATIENCE_NS 21000U
#define PATIENCE_POLLS 128U /* for each reading of the clock */
#define PATIENCE_OVER UINT32_MAX

struct patience {
    uint32_t polls;
    uint32_t since; /* the clock's low half, at its first reading */
};

static inline void patience_renew(struct patience *patience)
{
    patience->polls = 0;
}

/* Counts a poll. Once true, it stays so until it is renewed. */
static inline bool patience_is_over(struct patience *patience)
{
    if (patience->polls != PATIENCE_OVER && ++patience->polls % PATIENCE_POLLS == 0) {
        uint32_t now = (uint32_t)clock_ns();
        if (patience->polls == PATIENCE_POLLS)
            patience->since = now;
        else if (now - patience->since >= PATIENCE_NS)
            patience->polls = PATIENCE_OVER;
    }
    return patience->polls == PATIENCE_OVER;
}

#endif
