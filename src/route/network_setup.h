/* SPDX-License-Identifier: BSD-3-Clause */
/* Set-up of the network route, which takes any pair and so is every pair's fallback. */
#ifndef PARTIX_ROUTE_NETWORK_SETUP_H
#define PARTIX_ROUTE_NETWORK_SETUP_H

#include "route/link.h"

/* Works out how ranges would travel between these two buffers. Called for every pair, because the
 * receiver no longer has the peer's offer when it learns of a fallback to the network. */
void network_learn_buffers(struct link *link, const struct offer *theirs, bool could_share);

/* Members of struct route. */
const char *network_propose(struct link *link, const struct offer *theirs,
                            const struct partix_layout *layout, struct plan *plan);
bool network_accept(struct link *link, const struct offer *theirs,
                    const struct partix_layout *layout, const struct plan *plan);

#endif
