/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/channel.h"

#include "transport/transport.h"

const char *channel_create(struct link *link, uint64_t size, struct plan *plan)
{
    link->channel = shm_alloc(size);
    if (!link->channel)
        return "no shared memory can be allocated";
    plan->channel = shm_locate(link->channel, size);
    return NULL;
}

bool channel_attach(struct link *link, const struct plan *plan)
{
    link->channel_place = plan->channel;
    /* A rank that sends to itself must use one address for both sides: C orders atomic operations
     * by address, and a second mapping would have another. */
    link->channel = link->peer == transport.rank ? link_find(link->peer_id)->channel
                                                 : shm_attach(&plan->channel);
    return link->channel != NULL;
}

void channel_release(struct link *link)
{
    if (link->channel && !link->sends)
        shm_free(link->channel);
    else if (link->channel && link->peer != transport.rank)
        shm_detach(&link->channel_place);
    link->channel = NULL;
}
