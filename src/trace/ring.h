/* SPDX-License-Identifier: BSD-3-Clause */
/* A ring buffer of this rank's latest events. The caller serialises all calls. */
#ifndef PARTIX_TRACE_RING_H
#define PARTIX_TRACE_RING_H

#include "trace/event.h"

enum { RING_EVENTS = 1 << 17, RING_SLOTS = RING_EVENTS + 1, RING_SUBJECTS = 1 << 19 };

/* The ring is in shared memory, so that it outlives the rank; see postmortem.h. */
struct ring {
    uint64_t added; /* events ever added, including those overwritten */
    int untraced;   /* requests for which there was no room */
    bool wants_postmortem;
    int subjects_used; /* entries of `subjects` ever used; those without references are free */
    struct subject *first_free;
    struct event events[RING_SLOTS];
    struct subject subjects[RING_SUBJECTS];
};

extern struct ring *ring; /* NULL unless a trace is being recorded */

bool ring_open(void);
void ring_close(void);

/* Returns a copy of the subject with one reference, or NULL if there is no room. */
struct subject *ring_add_subject(const struct subject *subject);
void ring_release(struct subject *subject);

/* The time in nanoseconds. Successive results differ enough for a viewer to keep their order. */
uint64_t ring_now(void);

void ring_add(struct event event);

/* How many events were dropped. Those kept have the numbers from this one up to `added`. */
static inline uint64_t ring_dropped(void)
{
    return ring->added > RING_EVENTS ? ring->added - RING_EVENTS : 0;
}

static inline struct event *ring_event(uint64_t number)
{
    return &ring->events[number % RING_SLOTS];
}

#endif
