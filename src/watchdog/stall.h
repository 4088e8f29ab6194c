/* SPDX-License-Identifier: BSD-3-Clause */
/* Works out the cause of a stall, and prints it. Only the watchdog thread calls these functions. */
#ifndef PARTIX_WATCHDOG_STALL_H
#define PARTIX_WATCHDOG_STALL_H

#include "watchdog/snapshot.h"

struct stall {
    bool sends;
    int peer, tag;
    const char *route;
    uint64_t quiet_ns; /* time since this side last progressed */
    bool answered;     /* the peer has answered; otherwise `theirs` is unknown */
    struct snapshot ours, theirs;
};

/* Prints one line on the stall, or nothing if a Wait would end the round. After a few lines with
 * the same cause, further stalls are only counted. */
void stall_report(const struct stall *stall, uint64_t now);

/* Prints and resets the counts of stalls that stall_report left out. */
void stall_summarise(void);

#endif
