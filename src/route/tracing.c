/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/tracing.h"

#define CHECKS_PER_POLL 32 /* of partitions beyond the first that is missing */

/* The user's partitions that a range of the span overlaps. */
static struct range partitions_in(const struct link *link, uint64_t position, uint64_t length)
{
    uint64_t unit = link->span / (uint64_t)link->track->subject->partitions;
    int first = (int)(position / unit), last = (int)((position + length - 1) / unit);
    return (struct range){first, last - first + 1};
}

void tracing_sent(struct link *link, uint64_t position, uint64_t length)
{
    track_step(link->track, EVENT_SENT, link->round, partitions_in(link, position, length));
}

void tracing_send(struct link *link, struct range parts)
{
    if (link->route->passive)
        tracing_sent(link, (uint64_t)parts.first * link->send_unit,
                     (uint64_t)parts.count * link->send_unit);
    link->route->send(link, parts);
}

/* Returns whether one of the user's partitions has arrived, and records its arrival. */
static bool check_arrival(struct link *link, int partition)
{
    struct track *track = link->track;
    if (track->steps[partition])
        return true;
    int parts = link->receive_partitions / track->subject->partitions;
    for (int part = 0; part < parts; part++) {
        if (!link->route->arrived(link, partition * parts + part))
            return false;
    }
    track_step(track, EVENT_ARRIVED, link->round, (struct range){partition, 1});
    return true;
}

void tracing_received(struct link *link, uint64_t position, uint64_t length)
{
    struct range partitions = partitions_in(link, position, length);
    for (int i = 0; i < partitions.count; i++)
        check_arrival(link, partitions.first + i);
}

bool tracing_arrived(struct link *link, int part)
{
    if (!link->route->arrived(link, part))
        return false;
    tracing_received(link, (uint64_t)part * link->receive_unit, link->receive_unit);
    return true;
}

/* Records arrivals in order, then checks a few later partitions, resuming where it left off. */
static void scan_arrivals(struct link *link)
{
    struct track *track = link->track;
    int count = track->subject->partitions;
    while (track->low < count && check_arrival(link, track->low))
        track->low++;
    for (int checks = 0; checks < CHECKS_PER_POLL && checks < count - track->low - 1; checks++) {
        if (++track->scan_cursor >= count || track->scan_cursor <= track->low)
            track->scan_cursor = track->low + 1;
        check_arrival(link, track->scan_cursor);
    }
}

bool tracing_advance(struct link *link)
{
    bool complete = link->route->advance(link, true);
    if (!link->sends)
        scan_arrivals(link);
    if (complete)
        track_end(link->track);
    return complete;
}
