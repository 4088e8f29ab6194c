/* SPDX-License-Identifier: BSD-3-Clause */
/* Records the events of a traced link in its track. The link's partitions, called parts here, may
 * be finer than the user's. The caller holds the request's guard. */
#ifndef PARTIX_ROUTE_TRACING_H
#define PARTIX_ROUTE_TRACING_H

#include "route/link.h"
#include "trace/track.h"

/* Call tracing_sent before the route sends a range of the span, and tracing_received after the
 * route has counted one as received. */
__attribute__((cold)) void tracing_sent(struct link *link, uint64_t position, uint64_t length);
__attribute__((cold)) void tracing_received(struct link *link, uint64_t position, uint64_t length);

/* Wrappers that a traced link calls in place of the route's send, advance and arrived. */
__attribute__((cold)) void tracing_send(struct link *link, struct range parts);
__attribute__((cold)) bool tracing_advance(struct link *link);
__attribute__((cold)) bool tracing_arrived(struct link *link, int part);

#endif
