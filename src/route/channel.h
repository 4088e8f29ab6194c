/* SPDX-License-Identifier: BSD-3-Clause */
/* A channel is the shared memory through which the two sides of a pair on one host communicate. The
 * receiver owns it. Every call needs the engine's lock. */
#ifndef PARTIX_ROUTE_CHANNEL_H
#define PARTIX_ROUTE_CHANNEL_H

#include "route/link.h"

/* The receiver allocates link->channel and records its place in the plan. Returns NULL, or the
 * reason for a failure. */
const char *channel_create(struct link *link, uint64_t size, struct plan *plan);

/* The sender maps the plan's channel. */
bool channel_attach(struct link *link, const struct plan *plan);

void channel_release(struct link *link);

#endif
