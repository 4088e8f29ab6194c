/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of a request's flag arrays. It turns marks into sends and arrivals into flags, and
 * follows the rounds, whoever starts them. */
#ifndef PARTIX_FLAGS_STATE_H
#define PARTIX_FLAGS_STATE_H

#include "base/task.h"
#include "gpu/direct.h"

/* Counts the graphs that hold a request's operations. It lasts until they and the request are gone.
 */
struct graph_count {
    atomic_uint references;
};

struct flag_state {
    /* Fixed once the trigger is made. */
    struct partix_view cpu;
    struct partix_request *request;
    struct partix_control_block *control;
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
    struct gpu_event_list *last_marks;

    /* Under the engine's lock. */
    PARTIX_LINE uint64_t completed; /* the last round that the route has finished */
    uint64_t *seen;       /* per partition: its parts that were handed on, in all rounds */
    int low, scan_cursor; /* all below `low` are seen; the search goes on at `scan_cursor` */
    uint64_t staged_parts, landed_parts, caught_up_parts, shown_parts; /* receive, this round */
    /* The last round in which each of these happened. */
    uint64_t host_started, cpu_marked, handed_on, forgotten, caught_up;
    struct range run;   /* neighbouring marks that the relay is about to hand on together */
    bool run_on_device; /* their bytes have yet to reach staging */
    uint64_t help_since;
    struct direct direct;
    struct graph_count *graphs;
    bool closed;
    struct task task; /* by which the engine polls it */
};

/* Takes over `device`, also on failure. */
struct flag_state *flags_create(struct partix_request *request, struct device *device);

/* These take no lock, or take it themselves. */

static inline bool flags_stream_busy(const struct flag_state *state)
{
    /* Acquires [stream-op]: the board's rounds. */
    return partix_acquire(&state->control->stream_ops) != state->stream_ops;
}

/* Acquires [finished] and [started]. */
static inline bool flags_active(const struct flag_state *state)
{
    return flags_stream_busy(state) ||
           partix_acquire(&state->control->finished) < partix_acquire(&state->control->started);
}

bool flags_arrived(struct flag_state *state, int partition);
bool flags_done(struct flag_state *state);
void flags_finish(struct flag_state *state);

/* Whether flags_poll would find a failure, now or in a later round. */
bool flags_may_have_failed(const struct flag_state *state);

void graph_count_drop(void *graphs);

/* These need the engine's lock. */

void flags_destroy(struct flag_state *state);

/* Continues from the state of a request that had no trigger so far. */
void flags_take_over(struct flag_state *state);

/* Returns whether anything happened. */
bool flags_poll(struct flag_state *state);

/* Whether it needs no more polls until a caller does something. */
bool flags_idle(const struct flag_state *state);

/* Whether a kernel may be using the request, or about to. */
bool flags_on_gpu(const struct flag_state *state);

void flags_start(struct flag_state *state);

/* Whether a round is active. If so, the request's link is in it. */
bool flags_in_round(struct flag_state *state);
bool flags_prepared(struct flag_state *state);

/* Moves a send to the direct route if that is open. For host calls. */
void flags_consider_direct(struct flag_state *state);

/* Records a mark by the host, or takes it back. False if the partition was marked already. */
bool flags_set_mark(struct flag_state *state, int partition, bool marked);
void flags_send(struct flag_state *state, struct range partitions);

/* Whether the user has a Prequest for kernels. Without one, a view serves the direct route only. */
static inline bool flags_has_kernels(const struct flag_state *state)
{
    return atomic_load_explicit(&state->kernel_view, memory_order_relaxed) != NULL;
}

static inline bool flags_uses_staging(const struct flag_state *state)
{
    return state->staged && !state->request->link.network.device;
}

#endif
