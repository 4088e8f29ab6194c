/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One end of a transfer, through any method and trigger. The methods without partitions send the
 * whole buffer when its last partition is marked.
 */
#ifndef BENCH_CHANNEL_H
#define BENCH_CHANNEL_H

#include <partix-mpi.h>

#include "calls.h"

struct channel {
    /* Set before channel_open. */
    enum method method;
    bool sends;
    int peer;
    int tag;
    struct shape shape;
    const int *order; /* the partitions, in the order in which they are marked */
    unsigned char *buffer;
    bool rewrites;

    const struct calls *calls;
    MPI_Request request;
    MPIX_Prequest prequest;
    bool on_flags;
    unsigned rounds;
    int unmarked;
    int whole_has_arrived;
};

void channel_open(struct channel *channel);
void channel_close(struct channel *channel);
void channel_start(struct channel *channel);

/* Rewrites, if asked to, and marks `count` partitions from place `first` of the order. */
void channel_produce(struct channel *channel, int first, int count);

/* Reads the data too, where it was rewritten. */
void channel_wait(struct channel *channel);

bool channel_has_partition(struct channel *channel, int partition);
void channel_await_partition(struct channel *channel, int partition);
const char *channel_route(const struct channel *channel);

/* The bare calls, for the partitioned methods. */
static inline void channel_pready(const struct channel *channel, int partition)
{
    if (channel->on_flags)
        MPIX_Pready(partition, channel->prequest);
    else
        channel->calls->Pready(partition, channel->request);
}

static inline bool channel_parrived(const struct channel *channel, int partition)
{
    int flag = 0;
    if (channel->on_flags)
        MPIX_Parrived(channel->prequest, partition, &flag);
    else
        channel->calls->Parrived(channel->request, partition, &flag);
    return flag;
}

static inline void channel_produce_all(struct channel *channel)
{
    channel_produce(channel, 0, channel->shape.partitions);
}

#endif
