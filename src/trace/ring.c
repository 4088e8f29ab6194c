/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/ring.h"

#include "base/clock.h"
#include "base/util.h"

#include <stdlib.h>
#include <sys/mman.h>

#define GAP_NS 4 /* the least difference between two timestamps */

struct ring *ring;

bool ring_open(void)
{
    void *memory = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ring = memory == MAP_FAILED ? NULL : memory;
    return ring != NULL;
}

void ring_close(void)
{
    if (ring)
        munmap(ring, sizeof *ring);
    ring = NULL;
}

static struct subject *take_subject(void)
{
    struct subject *subject = ring->first_free;
    if (subject)
        ring->first_free = subject->next_free;
    else if (ring->subjects_used < RING_SUBJECTS)
        subject = &ring->subjects[ring->subjects_used++];
    return subject;
}

struct subject *ring_add_subject(const struct subject *subject)
{
    struct subject *kept = ring ? take_subject() : malloc(sizeof *kept);
    if (!kept)
        return NULL;
    *kept = *subject;
    kept->references = 1;
    return kept;
}

void ring_release(struct subject *subject)
{
    if (--subject->references > 0)
        return;
    if (ring) {
        subject->next_free = ring->first_free;
        ring->first_free = subject;
    } else {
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
    if (!ring)
        return;
    struct event *slot = ring_event(ring->added);
    event.subject->references++;
    if (slot->subject)
        ring_release(slot->subject);
    *slot = event;
    /* The process may die at any point, so the slot is counted only once it is written. */
    __asm__ volatile("" : : : "memory");
    ring->added++;
}
