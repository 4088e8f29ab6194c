/* SPDX-License-Identifier: BSD-3-Clause */
/* Set-up of the network route, which takes any pair and so is every pair's fallback. */
#ifndef PARTIX_ROUTE_NETWORK_SETUP_H
#define PARTIX_ROUTE_NETWORK_SETUP_H

#include "route/link.h"

/* Works out how ranges would travel between these two buffers. It is called for every pair, because
 * the peer's offer is gone by the time that the receiver learns of a fallback. */
void network_learn_buffers(struct link *link, const struct offer *theirs, bool could_share);

/* Members of struct route. */
const char *network_propose(struct link *link, const struct offer *theirs,
                            const struct partix_layout *layout, struct plan *plan);
bool network_accept(struct link *link, const struct offer *theirs,
                    const struct partix_layout *layout, const struct plan *plan);

#endif
