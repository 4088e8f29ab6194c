/* SPDX-License-Identifier: BSD-3-Clause */
/* What a link with a track tells it. The link's partitions, called parts here, may be finer than
 * the user's. The caller holds the request's guard. */
#ifndef PARTIX_ROUTE_TRACING_H
#define PARTIX_ROUTE_TRACING_H

#include "route/link.h"
#include "trace/track.h"

/* These come before the route acts on a range of the span, and after it has counted one. */
__attribute__((cold)) void tracing_sent(struct link *link, uint64_t position, uint64_t length);
__attribute__((cold)) void tracing_received(struct link *link, uint64_t position, uint64_t length);

/* In place of the route's functions. */
__attribute__((cold)) void tracing_send(struct link *link, struct range parts);
__attribute__((cold)) bool tracing_advance(struct link *link);
__attribute__((cold)) bool tracing_arrived(struct link *link, int part);

#endif
