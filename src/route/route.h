/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The interface of a route: one way for a pair's bytes to travel between host buffers.
 *
 * docs/architecture.md has the steps for adding one.
 */
#ifndef PARTIX_ROUTE_ROUTE_H
#define PARTIX_ROUTE_ROUTE_H

#include "base/ranges.h"
#include "base/shm.h"

#include <partix/detail/layout.h>

struct link;

/* What one side tells the other about its buffer in the handshake. */
struct offer {
    uint64_t bytes;
    uint64_t runs;          /* contiguous pieces of the buffer */
    uint64_t footprint;     /* bytes of the layout that follows the offer; 0 if there is none */
    char *base, *lowest;    /* addresses in the offering process */
    struct shm_place place; /* of `lowest`, if the buffer is in shared memory */
    int32_t partitions;
    int16_t preferred; /* the enum route_kind that the user asked for */
    int16_t on_device; /* the buffer is device memory that UCX can move */
};

/* The receiver's choice of route, with what the sender needs to set it up. */
struct plan {
    int32_t kind;             /* an enum route_kind */
    uint16_t window;          /* see struct network */
    uint16_t could_share;     /* the ranks can share memory, and the user allows it */
    struct shm_place channel; /* see channel.h */
};

struct route {
    const char *name;

    /* A passive route needs no help from a rank that is not inside a partix call, so the progress
     * thread need not drive its links. */
    bool passive;

    /* ---- Set-up, under the engine's lock. A refusal is text for the route report. ---- */

    /* Why the route cannot serve these buffers, or NULL. With `as_first_choice`, also why another
     * route would be faster. A route that suits all buffers leaves this NULL. */
    const char *(*refusal)(const struct link *link, const struct offer *ours,
                           const struct offer *theirs, bool as_first_choice);

    /* In the next two, `layout` is the peer's. It exists only if theirs->footprint is not 0, and
     * only during the call. */

    /* The receiver sets its side up and fills in the plan. Returns a refusal, or NULL. */
    const char *(*propose)(struct link *link, const struct offer *theirs,
                           const struct partix_layout *layout, struct plan *plan);

    /* The sender sets its side up. Returns false if it cannot. */
    bool (*accept)(struct link *link, const struct offer *theirs,
                   const struct partix_layout *layout, const struct plan *plan);

    /* Frees what propose or accept has set up, also after they failed. */
    void (*release)(struct link *link);

    /* ---- Rounds, under the request's guard ----
     *
     * Each side has its own guard, or none, so the two sides may run at once, also in a send to
     * oneself. `send` may come before the receiver has started. A partition must be written to the
     * receive buffer only once, since the program may change it after it has arrived. Once every
     * partition has arrived, the next `advance` must return true. */

    /* Begins link->round. */
    void (*start)(struct link *link);

    /* Takes partitions that have been marked ready. */
    void (*send)(struct link *link, struct range partitions);

    /* Does a bounded amount of work, and returns whether the round is complete. `eager` says that
     * the receiver is polling single partitions. */
    bool (*advance)(struct link *link, bool eager);

    /* Whether the round is known to be complete. It copies nothing into the user's buffer. */
    bool (*is_complete)(struct link *link);

    /* Whether a receive partition is in the buffer. May copy it there. */
    bool (*arrived)(struct link *link, int partition);

    /* For Pbuf_prepare. On the sender, returns whether the receiver has started this round. On the
     * receiver, lets the sender know that it has. */
    bool (*prepare)(struct link *link);

    /* Stops a failed round. Returns whether neither rank touches the buffer any more. */
    bool (*abort)(struct link *link);
};

#endif
