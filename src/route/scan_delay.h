/* SPDX-License-Identifier: BSD-3-Clause */
/* The scan delay: how long a waiting receiver lets pass before it scans for single partitions.
 * Scanning sooner would slow a busy sender, by taking its cache lines. The staged route restarts
 * the delay whenever data arrives, and the copy routes after each scan. */
#ifndef PARTIX_ROUTE_SCAN_DELAY_H
#define PARTIX_ROUTE_SCAN_DELAY_H

#include "base/clock.h"

#include <stdbool.h>

/* Longer than a busy sender takes to announce its next step, also on a slow processor. The
 * arithmetic has 32 bits, so it must be under 4 s. Any delay lasts at least two readings of the
 * clock. */
#define SCAN_DELAY_NS 21000U
#define SCAN_DELAY_POLLS 128U      /* polls between readings of the clock */
#define SCAN_DELAY_OVER UINT32_MAX /* value of `polls` once the delay has passed */

struct scan_delay {
    uint32_t polls;
    uint32_t since; /* the clock's low half, at its first reading */
};

static inline void scan_delay_restart(struct scan_delay *scan_delay)
{
    scan_delay->polls = 0;
}

/* Counts a poll. Once true, the result stays true until scan_delay_restart. */
static inline bool scan_delay_is_over(struct scan_delay *scan_delay)
{
    if (scan_delay->polls != SCAN_DELAY_OVER && ++scan_delay->polls % SCAN_DELAY_POLLS == 0) {
        uint32_t now = (uint32_t)clock_ns();
        if (scan_delay->polls == SCAN_DELAY_POLLS)
            scan_delay->since = now;
        else if (now - scan_delay->since >= SCAN_DELAY_NS)
            scan_delay->polls = SCAN_DELAY_OVER;
    }
    return scan_delay->polls == SCAN_DELAY_OVER;
}

#endif
