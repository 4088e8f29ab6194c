/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of a request's flag arrays. It turns marks into sends and arrivals into flags, and
 * follows the rounds, whoever starts them. */
#ifndef PARTIX_FLAGS_TRIGGER_H
#define PARTIX_FLAGS_TRIGGER_H

#include "gpu/direct.h"

/* Counts the graphs that hold a request's operations. It lasts until they and the request are gone.
 */
struct graph_count {
    atomic_uint references;
};

struct trigger {
    /* Fixed once the trigger is made. */
    struct partix_view cpu;
    struct partix_request *request;
    struct partix_board *board;
    uint64_t *flags, *landed;
    struct device *device; /* NULL if no GPU is involved */
    bool staged;           /* the payload is in device memory */
    int split;

    /* Between callers and the engine, without the lock. */
    PARTIX_LINE _Atomic uint64_t wanted; /* the round that a caller wants to complete */
    atomic_int polled;                   /* 1 + a partition that a caller misses in device memory */
    PARTIX_LINE _Atomic uint64_t done;   /* the last round that a caller may complete */
    _Atomic uint64_t whole;              /* the last round of which all is in the receive buffer */
    atomic_bool stopped;                 /* it has failed, and nothing touches the buffer */
    _Atomic uint64_t stream_ops;         /* starts and waits that were enqueued outside a graph */
    _Atomic(struct partix_view *) kernel_view;
    struct gpu_trail *last_marks;

    /* Under the engine's lock. */
    PARTIX_LINE uint64_t completed; /* the last round that the route has finished */
    uint64_t *seen; /* per partition: its parts that were handed on, in all rounds */
    int low, rover; /* all below `low` are seen; the search goes on at `rover` */
    uint64_t staged_parts, landed_parts, swept_parts, shown_parts; /* receive, this round */
    /* The last round in which each of these happened. */
    uint64_t host_started, cpu_marked, handed_on, forgotten, swept;
    struct range run;   /* neighbouring marks that the relay is about to hand on together */
    bool run_on_device; /* their bytes have yet to reach staging */
    uint64_t help_since;
    struct direct direct;
    struct graph_count *graphs;
    bool watched, closed;
    LIST_ENTRY(trigger) entry;
};

/* Takes over `device`, also on failure. */
struct trigger *trigger_create(struct partix_request *request, struct device *device);

/* These take no lock, or take it themselves. */

static inline bool trigger_stream_busy(const struct trigger *trigger)
{
    /* Acquires [stream-op]: the board's rounds. */
    return partix_acquire(&trigger->board->stream_ops) != trigger->stream_ops;
}

/* Acquires [finished] and [started]. */
static inline bool trigger_active(const struct trigger *trigger)
{
    return trigger_stream_busy(trigger) ||
           partix_acquire(&trigger->board->finished) < partix_acquire(&trigger->board->started);
}

bool trigger_arrived(struct trigger *trigger, int partition);
bool trigger_done(struct trigger *trigger);
void trigger_finish(struct trigger *trigger);

/* Whether trigger_poll would find a failure, now or in a later round. */
bool trigger_troubled(const struct trigger *trigger);

void graph_count_drop(void *graphs);

/* These need the engine's lock. */

void trigger_destroy(struct trigger *trigger);

/* Continues from the state of a request that had no trigger so far. */
void trigger_take_over(struct trigger *trigger);

/* Returns whether anything happened. */
bool trigger_poll(struct trigger *trigger);

/* Whether it needs no more polls until a caller does something. */
bool trigger_idle(const struct trigger *trigger);

/* Whether a kernel may be using the request, or about to. */
bool trigger_on_gpu(const struct trigger *trigger);

void trigger_start(struct trigger *trigger);

/* Whether a round is active. If so, the request's link is in it. */
bool trigger_in_round(struct trigger *trigger);
bool trigger_prepared(struct trigger *trigger);

/* Moves a send to the direct route if that is open. For host calls. */
void trigger_consider_direct(struct trigger *trigger);

/* Records a mark by the host, or takes it back. False if the partition was marked already. */
bool trigger_stamp(struct trigger *trigger, int partition, bool marked);
void trigger_send(struct trigger *trigger, struct range partitions);

static inline bool trigger_is_direct(const struct trigger *trigger, uint64_t round)
{
    return trigger->direct.first_round && round >= trigger->direct.first_round;
}

/* Whether the user has a Prequest for kernels. Without one, a view serves the direct route only. */
static inline bool trigger_has_kernels(const struct trigger *trigger)
{
    return atomic_load_explicit(&trigger->kernel_view, memory_order_relaxed) != NULL;
}

static inline bool trigger_uses_staging(const struct trigger *trigger)
{
    return trigger->staged && !trigger->request->link.network.device;
}

static inline struct partix_notices *trigger_notices(const struct trigger *trigger)
{
    return trigger_is_direct(trigger, trigger->request->link.round) ? trigger->board->direct.notices
                                                                    : &trigger->board->notices;
}

#endif
