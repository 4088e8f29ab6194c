/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/track.h"

#include "base/lock.h"
#include "trace/nvtx.h"
#include "trace/ring.h"

#include <stdlib.h>
#include <string.h>

/* Protects the ring and the tracks. No other lock is taken under it. */
static struct lock lock;

bool track_wanted(void)
{
    return ring || nvtx_attached();
}

struct track *track_open(const struct subject *subject)
{
    if (!track_wanted())
        return NULL;
    struct track *track = calloc(1, sizeof *track + (size_t)subject->partitions);
    lock_take(&lock);
    struct subject *kept = track ? ring_add_subject(subject) : NULL;
    if (ring && !kept)
        ring->untraced++;
    lock_drop(&lock);
    if (!kept) {
        free(track);
        return NULL;
    }
    track->subject = kept;
    return track;
}

static void end_round(struct track *track, bool unfinished)
{
    if (!track->in_round)
        return;
    track->in_round = false;
    track->subject->open_round = 0;
    nvtx_end_round(track->nvtx_range);
    ring_add((struct event){.subject = track->subject,
                            .time = ring_now(),
                            .round = track->round,
                            .began = track->subject->began,
                            .kind = EVENT_ROUND,
                            .direct = track->direct,
                            .unfinished = unfinished});
}

void track_close(struct track *track)
{
    if (!track)
        return;
    lock_take(&lock);
    end_round(track, true);
    ring_release(track->subject);
    lock_drop(&lock);
    free(track);
}

void track_begin(struct track *track, uint64_t round, bool direct)
{
    lock_take(&lock);
    end_round(track, false);
    track->round = round;
    track->subject->began = ring_now();
    track->subject->open_round = round;
    track->in_round = true;
    track->direct = direct;
    track->low = track->scan_cursor = 0;
    memset(track->steps, 0, (size_t)track->subject->partitions);
    track->nvtx_range = nvtx_begin_round(track->subject, round);
    lock_drop(&lock);
}

void track_set_direct(struct track *track, uint64_t round)
{
    lock_take(&lock);
    track->direct = track->direct || track->round == round;
    lock_drop(&lock);
}

void track_end(struct track *track)
{
    lock_take(&lock);
    end_round(track, false);
    lock_drop(&lock);
}

void track_step(struct track *track, enum event_kind kind, uint64_t round, struct range partitions)
{
    lock_take(&lock);
    for (int i = 0; i < partitions.count && track->in_round && round == track->round; i++) {
        int partition = partitions.first + i;
        if (track->steps[partition] > kind)
            continue;
        track->steps[partition] = (uint8_t)(kind + 1);
        nvtx_mark(track->subject, kind, partition);
        ring_add((struct event){.subject = track->subject,
                                .time = ring_now(),
                                .round = round,
                                .partition = partition,
                                .kind = kind});
    }
    lock_drop(&lock);
}
