/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a pair's route, and sets up what it needs. Every call needs the engine's lock. */
#ifndef PARTIX_ROUTE_CHOOSE_H
#define PARTIX_ROUTE_CHOOSE_H

#include "route/link.h"

/* What led to it, in words. */
struct reasons {
    const char *chosen;
    const char *refused[ROUTE_NETWORK + 1]; /* for each route that was wished for or ranks higher */
};

const struct route *route_of_kind(enum route_kind kind);

struct offer route_offer(const struct link *link, enum route_kind preferred);

/* The receiver picks a route for a sender of the same size, and prepares its own side. */
struct plan route_propose(struct link *link, enum route_kind preferred, const struct offer *theirs,
                          const struct partix_layout *layout, struct reasons *reasons);

/* The sender prepares its side. Returns the plan's route, or the network if it cannot. */
enum route_kind route_accept(struct link *link, const struct plan *plan, const struct offer *theirs,
                             const struct partix_layout *layout);

/* Puts the agreed route to use, in round 1. */
void route_engage(struct link *link, enum route_kind kind);

void route_release(struct link *link);

#endif
