/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a pair's route, and sets up what it needs. Every call needs the engine's lock. */
#ifndef PARTIX_ROUTE_CHOOSE_H
#define PARTIX_ROUTE_CHOOSE_H

#include "route/link.h"

/* Why a route was chosen, as text for the route report. */
struct reasons {
    const char *chosen;
    const char *refused[ROUTE_KINDS]; /* for the preferred route and any that rank higher */
};

const struct route *route_of_kind(enum route_kind kind);

/* Describes this side's buffer for the handshake. */
struct offer route_offer(const struct link *link, enum route_kind preferred);

/* The receiver picks a route and sets up its own side. Both messages must have the same size.
 * `theirs` and `layout` describe the send buffer. */
struct plan route_propose(struct link *link, enum route_kind preferred, const struct offer *theirs,
                          const struct partix_layout *layout, struct reasons *reasons);

/* The sender sets up its side. Returns the plan's route, or ROUTE_NETWORK if that set-up fails. */
enum route_kind route_accept(struct link *link, const struct plan *plan, const struct offer *theirs,
                             const struct partix_layout *layout);

/* Switches the link to the agreed route, and begins the round if the request has been started. */
void route_activate(struct link *link, enum route_kind kind);

void route_release(struct link *link);

#endif
