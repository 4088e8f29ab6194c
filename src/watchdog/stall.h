/* SPDX-License-Identifier: BSD-3-Clause */
/* Names the cause of a stall, and prints it. Only the watchdog's thread calls here. */
#ifndef PARTIX_WATCHDOG_STALL_H
#define PARTIX_WATCHDOG_STALL_H

#include "watchdog/snapshot.h"

struct stall {
    bool sends;
    int peer, tag;
    const char *route;
    uint64_t quiet_ns;
    bool answered; /* else `theirs` is unknown */
    struct snapshot ours, theirs;
};

/* Prints nothing if a Wait would end the round. Past a few lines for a cause, it only counts. */
void stall_report(const struct stall *stall, uint64_t now);

/* Prints and clears those counts. */
void stall_summarise(void);

#endif
