/* SPDX-License-Identifier: BSD-3-Clause */
/* Set-up of the mapped and single-copy routes: when they apply, and how each side reaches the
 * other's buffer. The functions implement members of struct route; see route.h. */
#ifndef PARTIX_ROUTE_COPY_SETUP_H
#define PARTIX_ROUTE_COPY_SETUP_H

#include "route/link.h"

const char *mapped_refusal(const struct link *link, const struct offer *ours,
                           const struct offer *theirs, bool as_first_choice);
const char *single_copy_refusal(const struct link *link, const struct offer *ours,
                                const struct offer *theirs, bool as_first_choice);

const char *copy_propose(struct link *link, const struct offer *theirs,
                         const struct partix_layout *layout, struct plan *plan);
bool copy_accept(struct link *link, const struct offer *theirs, const struct partix_layout *layout,
                 const struct plan *plan);
void copy_release(struct link *link);

#endif
