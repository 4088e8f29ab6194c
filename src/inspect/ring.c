/* SPDX-License-Identifier: BSD-3-Clause */
#include "inspect/ring.h"

#include "base/clock.h"
#include "base/util.h"

#include <stdlib.h>

#define GAP_NS 4

struct ring ring = {.subjects = TAILQ_HEAD_INITIALIZER(ring.subjects)};

bool ring_open(void)
{
    ring.events = calloc(RING_EVENTS, sizeof *ring.events);
    return ring.events != NULL;
}

void ring_close(void)
{
    for (uint64_t number = ring_dropped(); number < ring.added; number++)
        ring_release(ring_event(number)->subject);
    free(ring.events);
    ring.events = NULL;
    ring.added = 0;
    ring.untraced = 0;
}

struct subject *ring_add_subject(const struct subject *subject)
{
    struct subject *kept = malloc(sizeof *kept);
    if (!kept)
        return NULL;
    *kept = *subject;
    kept->references = 1;
    TAILQ_INSERT_TAIL(&ring.subjects, kept, entry);
    return kept;
}

void ring_release(struct subject *subject)
{
    if (--subject->references == 0) {
        TAILQ_REMOVE(&ring.subjects, subject, entry);
        free(subject);
    }
}

uint64_t ring_now(void)
{
    static uint64_t last;
    last = max_u64(clock_ns(), last + GAP_NS);
    return last;
}

void ring_add(struct event event)
{
    if (!ring.events)
        return;
    struct event *slot = ring_event(ring.added++);
    event.subject->references++;
    if (slot->subject)
        ring_release(slot->subject);
    *slot = event;
}
