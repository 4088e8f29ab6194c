/* SPDX-License-Identifier: BSD-3-Clause */
/* Records a request's rounds and partitions, for the trace and for NVTX. The caller holds the
 * request's guard, except where noted. */
#ifndef PARTIX_TRACE_TRACK_H
#define PARTIX_TRACE_TRACK_H

#include "base/ranges.h"
#include "trace/event.h"

struct track {
    struct subject *subject;
    uint64_t round, nvtx_range;
    bool in_round, direct;
    int low, scan_cursor; /* receive: first partition yet to arrive; where the scan resumes */
    uint8_t steps[];      /* per partition: 1 + the kind of its last event in this round, or 0 */
};

/* Whether a trace is being recorded or an NVTX tool is attached. */
bool track_wanted(void);

/* Returns NULL if track_wanted is false, or if memory has run out. */
struct track *track_open(const struct subject *subject);
void track_close(struct track *track);

/* Begins a round. Ends the previous round first, if that is still open. */
void track_begin(struct track *track, uint64_t round, bool direct);

/* Notes that the pair takes the direct path from `round`, which may have begun already. */
void track_set_direct(struct track *track, uint64_t round);

void track_end(struct track *track);

/* Records an event for each partition. Only the first call for a partition, kind and round counts.
 * Calls for a send need no guard. */
void track_step(struct track *track, enum event_kind kind, uint64_t round, struct range partitions);

#endif
