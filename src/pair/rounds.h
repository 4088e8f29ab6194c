/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The interface behind which a pair's rounds run. There are two implementations:
 *
 *   request/host_rounds.c  Only the host's calls start, mark and complete. They drive the route
 *                          themselves, often without any lock.
 *   request/flag_rounds.c  The request has flag arrays, because it has a Prequest or its buffer is
 *                          in device memory. The engine drives each round, on one of the paths of
 *                          flags/path.h: through the host's route, or directly between GPUs.
 */
#ifndef PARTIX_PAIR_ROUNDS_H
#define PARTIX_PAIR_ROUNDS_H

#include "base/ranges.h"

#include <stdbool.h>
#include <stdint.h>

struct partix_request;

/* The state of the latest round, for the watchdog. */
struct round_status {
    bool pending;        /* active, and not known to be complete or to have failed */
    bool marks_known;    /* `is_marked` is up to date */
    bool enqueued;       /* a stream has yet to run a Start or a Wait */
    bool gpu_copying;    /* a copy between device memory and staging is unfinished */
    uint64_t gpu_copies; /* the number of finished GPU operations, as a sign of progress */
};

struct round_ops {
    /* ---- The caller holds no lock ---- */

    bool (*active)(const struct partix_request *request);

    /* Whether the request has failed. If so, the peer has been told. */
    bool (*failed)(struct partix_request *request);

    /* Whether it is active or has failed. Each start, wait and test asks this. */
    bool (*pending)(struct partix_request *request);

    /* Begins a round of an inactive request. */
    void (*start)(struct partix_request *request);

    /* These two make progress on an active request. They return true when the caller can stop
     * waiting, which includes after a failure. */
    bool (*arrived)(struct partix_request *request, int partition);
    bool (*done)(struct partix_request *request);

    /* Makes a request that is done inactive. */
    void (*finish)(struct partix_request *request);

    /* For Request_free on an active request: whether it may be freed without a Wait. May block. */
    bool (*can_skip_wait)(struct partix_request *request);

    /* Hands a request that the user has freed to the engine, which destroys it later. */
    void (*release)(struct partix_request *request);

    /* ---- The caller holds the request's guard ---- */

    /* Whether a round is active. If so, link.round is its number. */
    bool (*in_round)(struct partix_request *request);

    /* Records a mark by the host, or takes it back. False if the partition was marked already. */
    bool (*set_mark)(struct partix_request *request, int partition, bool marked);

    /* Sends partitions whose marks have been recorded. */
    void (*send)(struct partix_request *request, struct range partitions);

    /* `poll` makes progress on arrivals, and `has_arrived` then reads one partition's state. */
    void (*poll)(struct partix_request *request);
    bool (*has_arrived)(struct partix_request *request, int partition);

    /* Whether Pbuf_prepare may return. */
    bool (*prepared)(struct partix_request *request);

    const char *(*route_name)(const struct partix_request *request);

    /* ---- The caller holds the engine's lock ---- */

    /* These two are for the watchdog, which holds the guard too. `again` says that the watchdog has
     * seen the request in this round before. */
    struct round_status (*status)(struct partix_request *request, bool again);
    bool (*is_marked)(const struct partix_request *request, int partition);

    /* MPI_Finalize has been called. Fails the rounds that the peer could still wait for. */
    void (*abandon)(struct partix_request *request);
};

#endif
