/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/network_setup.h"

#include "base/util.h"

#define WINDOW_BYTES (1 * MIB)      /* the most that a pair may send ahead of its credit */
#define WINDOW_MOST 32              /* rounds */
#define RENDEZVOUS_LEAST (64 * KIB) /* partition size from which UCX moves device memory */

/* Ranks that could share memory use the network only if something was refused, perhaps
 * process_vm_readv. They must avoid a rendezvous, in which UCX would make that call and abort. */
void network_learn_buffers(struct link *link, const struct offer *theirs, bool could_share)
{
    link->network.bulk = !link->buffer.layout && theirs->runs <= 1;
    link->network.last_resort = could_share;
    link->network.rendezvous = link->network.bulk && !could_share &&
                               (link->network.may_use_device || theirs->on_device) &&
                               link->bytes / (uint64_t)link->send_partitions >= RENDEZVOUS_LEAST;
}

const char *network_propose(struct link *link, const struct offer *theirs,
                            const struct partix_layout *layout, struct plan *plan)
{
    (void)theirs, (void)layout;
    /* Each partition may come in a packet of its own, with its bookkeeping. */
    uint64_t round_cost = link->bytes + CACHE_LINE * (uint64_t)link->send_partitions;
    uint64_t window = min_u64(WINDOW_MOST, WINDOW_BYTES / round_cost);
    if (window >= 2 && !link->network.rendezvous && link_charge(link, window * round_cost))
        link->network.window = plan->window = (uint16_t)window;
    return NULL;
}

bool network_accept(struct link *link, const struct offer *theirs,
                    const struct partix_layout *layout, const struct plan *plan)
{
    (void)theirs, (void)layout;
    link->network.window = plan->window;
    return true;
}
