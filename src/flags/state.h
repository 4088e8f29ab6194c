/* SPDX-License-Identifier: BSD-3-Clause */
/* Flag state: the host's end of a request's flag arrays. The engine uses it to turn marks into
 * sends and arrivals into flags, and to follow the rounds, whoever starts them. A flag holds
 * 4 * round plus a kind, such as PARTIX_READY. */
#ifndef PARTIX_FLAGS_STATE_H
#define PARTIX_FLAGS_STATE_H

#include "base/task.h"
#include "gpu/direct.h"

/* One reference for the request, and one for each of its operations captured in a CUDA graph. It is
 * allocated separately because a graph can outlive the request. */
struct graph_count {
    atomic_uint references;
};

struct flag_state {
    /* ---- Constant after flags_create ---- */

    struct partix_view cpu; /* the view for CPU threads */
    struct partix_request *request;
    struct partix_control_block *control;
    uint64_t *flags; /* per partition: marked, or arrived in host memory */

    /* Per partition. Receive: a flag, set once the partition is in device memory.
     * Send on the direct path: the round of the host's mark, to be copied to the device. */
    uint64_t *landed;

    struct device *device; /* NULL if no GPU is involved */
    bool staged;           /* the buffer is in device memory, and so has staging */
    int split;             /* parts per partition; see struct device */

    /* ---- Used by callers without the engine's lock ---- */

    PARTIX_LINE _Atomic uint64_t wanted; /* the round that a caller is waiting to complete */
    atomic_int polled; /* 1 + a partition that a host Parrived found missing, or 0 */
    PARTIX_LINE _Atomic uint64_t done; /* the last round that a caller may complete */
    _Atomic uint64_t whole;      /* the last round whose bytes have all left, or all arrived */
    atomic_bool stopped;         /* the request has failed, and its buffer is not in use */
    _Atomic uint64_t stream_ops; /* Starts and Waits enqueued outside a graph */
    _Atomic(struct partix_view *) kernel_view; /* NULL without a Prequest for kernels */
    struct gpu_event_list *last_marks;         /* an event for each stream with enqueued marks */

    /* ---- Under the engine's lock ---- */

    PARTIX_LINE uint64_t completed; /* the last round that the route has finished */

    /* Per partition: (round - 1) * split, plus the parts that the engine has processed in that
     * round. The partition is "seen" once this reaches link.round * split. */
    uint64_t *seen;
    int low;         /* all partitions below this one are seen */
    int scan_cursor; /* where the scan above `low` last stopped */

    /* For a receive on the relay path, in this round. */
    uint64_t staged_partitions;    /* whole partitions flagged as arrived in host memory */
    uint64_t landed_parts;         /* parts that the host's copies have put in device memory */
    uint64_t caught_up_partitions; /* `staged_partitions` at the last catch-up kernel */
    uint64_t shown_partitions;     /* `staged_partitions` at the last one that updated `landed` */

    /* The last round in which each of these happened. */
    uint64_t host_started;  /* the host made the Start */
    uint64_t cpu_marked;    /* a CPU thread marked a partition */
    uint64_t marks_sent;    /* marks were passed to the path's `send` */
    uint64_t round_cleared; /* GPU_OP_CLEAR_ROUND was ordered */
    uint64_t caught_up;     /* a catch-up kernel was ordered after the route had finished */

    /* Adjacent marks that a scan is about to send as one range. They are not a struct range,
     * because one wide load of two members that were just stored would stall the processor. */
    int run_first;
    bool run_on_device; /* their bytes have yet to reach staging */
    int run_count;

    uint64_t help_since;        /* when a pending request for help was first seen, in ns, or 0 */
    struct direct direct;       /* the negotiation of the direct path */
    struct graph_count *graphs; /* NULL without a Prequest for kernels */
    bool closed;                /* GPU_OP_CLOSE has been ordered, after a failure */
    struct task task;           /* the entry in the active list */
};

/* Takes ownership of `device` (which may be NULL) even if it returns NULL for lack of memory. */
struct flag_state *flags_create(struct partix_request *request, struct device *device);

/* These need no lock. */

/* Whether a stream has yet to run an enqueued Start or Wait. */
static inline bool flags_stream_busy(const struct flag_state *state)
{
    /* Acquires [stream-op]: the rounds in the control block. */
    return partix_acquire(&state->control->stream_ops) != state->stream_ops;
}

/* Acquires [finished] and [started]. */
static inline bool flags_active(const struct flag_state *state)
{
    return flags_stream_busy(state) ||
           partix_acquire(&state->control->finished) < partix_acquire(&state->control->started);
}

/* The host's Parrived and Test. Neither polls; each records in `polled` or `wanted` what the caller
 * is waiting for, so that the engine can act on it. */
bool flags_arrived(struct flag_state *state, int partition);
bool flags_done(struct flag_state *state);

/* Makes the request inactive, once it is done or stopped. */
void flags_finish(struct flag_state *state);

/* Whether flags_poll would find a failure, now or in a later round. */
bool flags_may_have_failed(const struct flag_state *state);

/* Drops one reference to a struct graph_count, and frees it with the last. */
void graph_count_drop(void *graphs);

/* These need the engine's lock. */

void flags_destroy(struct flag_state *state);

/* Initialises new flag state from the round and marks of a request that has had host rounds. */
void flags_take_over(struct flag_state *state);

/* Does the engine's work for the request. Returns whether anything happened. */
bool flags_poll(struct flag_state *state);

/* Whether the request needs no more polls until a caller does something. */
bool flags_idle(const struct flag_state *state);

/* Whether a kernel may be using the request, or about to. */
bool flags_on_gpu(const struct flag_state *state);

/* The host's Start. */
void flags_start(struct flag_state *state);

/* Whether a round is active. If the link is behind that round, this polls to advance it. */
bool flags_in_round(struct flag_state *state);

/* Whether Pbuf_prepare may return. */
bool flags_prepared(struct flag_state *state);

/* Moves a send to the direct path if both sides have opened the other's memory. For host calls. */
void flags_consider_direct(struct flag_state *state);

/* Records a mark by the host, or takes it back. False if the partition was marked already. */
bool flags_set_mark(struct flag_state *state, int partition, bool marked);

/* Sends partitions whose marks flags_set_mark has recorded. */
void flags_send(struct flag_state *state, struct range partitions);

/* Whether the user has a Prequest for kernels. Without one, a view serves the direct path only. */
static inline bool flags_has_kernels(const struct flag_state *state)
{
    return atomic_load_explicit(&state->kernel_view, memory_order_relaxed) != NULL;
}

/* False if the buffer is in host memory, or if UCX moves the device memory itself in this round. */
static inline bool flags_uses_staging(const struct flag_state *state)
{
    return state->staged && !state->request->link.network.device;
}

#endif
