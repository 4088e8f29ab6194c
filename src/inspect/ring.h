/* SPDX-License-Identifier: BSD-3-Clause */
/* This rank's latest events. One thread at a time calls here. */
#ifndef PARTIX_INSPECT_RING_H
#define PARTIX_INSPECT_RING_H

#include "inspect/event.h"

enum { RING_EVENTS = 1 << 17 };

struct ring {
    struct event *events; /* NULL unless a trace is being recorded */
    uint64_t added;
    int untraced; /* requests for which there was no memory */
    TAILQ_HEAD(, subject) subjects;
};

extern struct ring ring;

bool ring_open(void);
void ring_close(void);

/* A copy with one reference, or NULL. */
struct subject *ring_add_subject(const struct subject *subject);
void ring_release(struct subject *subject);

/* The time, in nanoseconds. Any two are far enough apart for a viewer to keep their order. */
uint64_t ring_now(void);

void ring_add(struct event event);

/* The events that are kept have the numbers from this one to `added`. */
static inline uint64_t ring_dropped(void)
{
    return ring.added > RING_EVENTS ? ring.added - RING_EVENTS : 0;
}

static inline struct event *ring_event(uint64_t number)
{
    return &ring.events[number % RING_EVENTS];
}

#endif
