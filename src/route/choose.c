/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/choose.h"

#include "base/util.h"
#include "trace/track.h"
#include "transport/transport.h"

#include <stdlib.h>
#include <string.h>

/* The reasons below spell these out. */
#define STAGING_PER_PEER (32 * MIB)
#define STAGED_MOST (4 * MIB)
#define SINGLE_COPY_LEAST (512 * KIB + 1)
#define MAPPED_LEAST (4 * KIB)
#define MAPPED_PARTITION_LEAST 256
#define KERNEL_RUN_LEAST (8 * KIB) /* the kernel pins pages anew for each run */
#define KERNEL_PARTITION_LEAST KIB /* and partitions that come out of order are runs */
#define WINDOW_BYTES (1 * MIB)
#define WINDOW_MOST 32
#define RENDEZVOUS_LEAST (64 * KIB) /* of a partition that UCX moves to or from a device */

struct offer route_offer(const struct link *link, enum route_kind preferred)
{
    const struct partix_layout *layout = link->buffer.layout;
    struct offer offer = {.bytes = link->bytes,
                          .runs = layout ? layout->runs : 1,
                          .base = link->buffer.base,
                          .lowest = link->buffer.base + (layout ? layout->low : 0),
                          .partitions =
                              link->sends ? link->send_partitions : link->receive_partitions,
                          .preferred = (int16_t)preferred,
                          .on_device = link->network.may_use_device};
    if (transport.peers[link->peer].near && link->bytes) {
        uint64_t extent = layout ? (uint64_t)(layout->high - layout->low) : link->bytes;
        offer.place = shm_locate(offer.lowest, extent);
        offer.footprint = layout ? layout->footprint : 0;
    }
    return offer;
}

/* Ranks that could share memory take the network only if something was refused. A rendezvous
 * between their staging buffers would call process_vm_readv, and UCX aborts if that was it. */
static void learn_shape(struct link *link, const struct offer *theirs, bool could_share)
{
    *(link->sends ? &link->receive_partitions : &link->send_partitions) = theirs->partitions;
    uint64_t senders = (uint64_t)link->send_partitions,
             receivers = (uint64_t)link->receive_partitions;
    link->span = link->bytes ? link->bytes : senders * receivers;
    link->send_unit = link->span / senders;
    link->receive_unit = link->span / receivers;
    link->network.bulk = !link->buffer.layout && theirs->runs <= 1;
    link->network.last_resort = could_share;
    link->network.rendezvous = link->network.bulk && !could_share &&
                               (link->network.may_use_device || theirs->on_device) &&
                               link->bytes / senders >= RENDEZVOUS_LEAST;
}

static bool charge(struct link *link, uint64_t bytes)
{
    struct peer *peer = &transport.peers[link->peer];
    if (peer->staging + bytes > STAGING_PER_PEER)
        return false;
    peer->staging += bytes;
    link->charge = bytes;
    return true;
}

/* Undoes what any of the set-up functions below did. */
static void undo(struct link *link)
{
    if (link->reaches_peer) {
        if (link->copy.place.slab_size)
            shm_detach(&link->copy.place);
        free((void *)link->copy.theirs.layout);
    }
    if (link->channel && !link->sends)
        shm_free(link->channel);
    else if (link->channel && link->peer != transport.rank)
        shm_detach(&link->channel_place);
    transport.peers[link->peer].staging -= link->charge;
    link->reaches_peer = false;
    link->channel = NULL;
    link->charge = 0;
}

/* Finds a way to the peer's buffer: a mapping if there is one, or else through the kernel. */
static bool reach_peer(struct link *link, enum route_kind kind, const struct offer *theirs,
                       const struct partix_layout *layout)
{
    struct copy *copy = &link->copy;
    *copy = (struct copy){.theirs.base = theirs->base};
    link->reaches_peer = true;
    if (theirs->footprint) {
        void *own = malloc(theirs->footprint);
        if (!own)
            return false;
        copy->theirs.layout = memcpy(own, layout, theirs->footprint);
    }
    char *lowest = link->peer == transport.rank ? NULL : shm_attach(&theirs->place);
    if (lowest) {
        copy->place = theirs->place;
        copy->theirs.base = lowest - (copy->theirs.layout ? copy->theirs.layout->low : 0);
    }
    copy->mapped = lowest || (link->peer == transport.rank && kind == ROUTE_MAPPED);
    return copy->mapped || (kind == ROUTE_SINGLE_COPY && copy_can_reach(link, theirs->lowest));
}

/* Returns what kept it from that, or NULL. */
static const char *set_up_receiver(struct link *link, enum route_kind kind,
                                   const struct offer *theirs, const struct partix_layout *layout)
{
    uint64_t size = 0;
    if (kind == ROUTE_STAGED) {
        if (link->bytes > STAGED_MOST || (uint64_t)link->send_partitions > STAGED_MOST)
            return link->bytes ? "over 4 MiB" : "too many partitions";
        size = staged_plan(link);
        if (!charge(link, size))
            return "the peer's 32 MiB of staging would not hold it";
    } else {
        if (!reach_peer(link, kind, theirs, layout))
            return kind == ROUTE_MAPPED ? "the send buffer cannot be mapped"
                                        : "process_vm_readv fails on the send buffer";
        size = copy_plan(link);
    }
    link->channel = shm_alloc(size);
    if (!link->channel)
        return "no shared memory can be allocated";
    link->channel_place = shm_locate(link->channel, size);
    (kind == ROUTE_STAGED ? staged_clear : copy_clear)(link);
    return NULL;
}

/* These return what speaks against a route, or NULL. With `first`, as the first choice. */
static const char *against_mapped(const struct link *link, const struct offer *ours,
                                  const struct offer *theirs, bool first)
{
    if (!link->bytes)
        return "the message is empty";
    if (link->peer != transport.rank && !(ours->place.slab_size && theirs->place.slab_size))
        return "a buffer is not from MPIX_Alloc_mem";
    if (first && link->bytes < MAPPED_LEAST)
        return "under 4 KiB";
    return first && link->send_unit < MAPPED_PARTITION_LEAST ? "partitions under 256 B" : NULL;
}

static const char *against_single_copy(const struct link *link, const struct offer *ours,
                                       const struct offer *theirs, bool first)
{
    uint64_t runs = max_u64(ours->runs, theirs->runs);
    if (!link->bytes)
        return "the message is empty";
    if (runs > 1 && link->bytes / runs < KERNEL_RUN_LEAST)
        return "contiguous runs under 8 KiB";
    if (!first)
        return NULL;
    if (link->bytes < SINGLE_COPY_LEAST)
        return "not over 512 KiB";
    if (link->send_unit < KERNEL_PARTITION_LEAST)
        return "partitions under 1 KiB";
    /* Staging beats the kernel on data that is new in each round, as an application's is. But small
     * messages, which have no other way, need it more. */
    return transport.peers[link->peer].staging > STAGING_PER_PEER / 4 ? NULL
                                                                      : "staging is plentiful";
}

struct plan route_propose(struct link *link, enum route_kind preferred, const struct offer *theirs,
                          const struct partix_layout *layout, struct reasons *reasons)
{
    struct offer ours = route_offer(link, preferred);
    preferred = preferred == ROUTE_AUTO ? (enum route_kind)theirs->preferred : preferred;
    bool shared = transport.peers[link->peer].near && preferred != ROUTE_NETWORK;
    learn_shape(link, theirs, shared);
    const char *by_preference = "asked for by PARTIX_ROUTE or partix_route",
               *left = "the best that is left";
    const char *against[] = {[ROUTE_MAPPED] = against_mapped(link, &ours, theirs, false),
                             [ROUTE_SINGLE_COPY] = against_single_copy(link, &ours, theirs, false),
                             [ROUTE_NETWORK] = NULL};

    /* In order of preference: the user's wish, the fastest, and whatever is left. */
    const struct {
        enum route_kind kind;
        const char *why, *against;
    } candidates[] = {
        {preferred, by_preference, against[preferred]},
        {ROUTE_MAPPED, "each side can address the other's buffer",
         against_mapped(link, &ours, theirs, true)},
        {ROUTE_SINGLE_COPY, "a large message, and the peer has over 8 MiB of staging",
         against_single_copy(link, &ours, theirs, true)},
        {ROUTE_STAGED, "one host, and the message fits in staging", NULL},
        {ROUTE_MAPPED, left, against[ROUTE_MAPPED]},
        {ROUTE_SINGLE_COPY, left, against[ROUTE_SINGLE_COPY]},
    };
    *reasons = (struct reasons){
        .chosen = shared ? left
                  : preferred == ROUTE_NETWORK
                      ? by_preference
                      : "another host or namespace, or UCX's settings allow no shared memory"};
    for (size_t i = preferred == ROUTE_AUTO; shared && i < LENGTH(candidates); i++) {
        enum route_kind kind = candidates[i].kind;
        const char *refusal = candidates[i].against;
        if (!refusal)
            refusal = set_up_receiver(link, kind, theirs, layout);
        if (!refusal) {
            reasons->chosen = candidates[i].why;
            return (struct plan){.kind = (int32_t)kind, .channel = link->channel_place};
        }
        if (kind != preferred || i == 0)
            reasons->refused[kind] = refusal;
        undo(link);
    }

    /* Each partition may come in a parcel of its own, with its bookkeeping. */
    uint64_t round_cost = link->bytes + CACHE_LINE * (uint64_t)link->send_partitions;
    uint64_t window = min_u64(WINDOW_MOST, WINDOW_BYTES / round_cost);
    link->network.window =
        window >= 2 && !link->network.rendezvous && charge(link, window * round_cost) ? window : 0;
    return (struct plan){
        .kind = ROUTE_NETWORK, .window = (uint16_t)link->network.window, .last_resort = shared};
}

enum route_kind route_accept(struct link *link, const struct plan *plan, const struct offer *theirs,
                             const struct partix_layout *layout)
{
    enum route_kind kind = (enum route_kind)plan->kind;
    learn_shape(link, theirs, plan->last_resort || kind != ROUTE_NETWORK);
    link->network.window = plan->window;
    link->channel_place = plan->channel;
    /* One address for both sides: C orders atomics by address, and a second mapping has another. */
    link->channel = link->peer == transport.rank ? link_find(link->peer_id)->channel
                                                 : shm_attach(&plan->channel);
    if (link->channel && kind == ROUTE_STAGED) {
        staged_plan(link);
        return kind;
    }
    if (link->channel && reach_peer(link, kind, theirs, layout)) {
        copy_plan(link);
        return kind;
    }
    undo(link);
    return ROUTE_NETWORK;
}

const struct route *route_of_kind(enum route_kind kind)
{
    static const struct route *const routes[] = {[ROUTE_STAGED] = &staged_route,
                                                 [ROUTE_SINGLE_COPY] = &single_copy_route,
                                                 [ROUTE_MAPPED] = &mapped_route,
                                                 [ROUTE_NETWORK] = &network_route};
    return routes[kind];
}

void route_engage(struct link *link, enum route_kind kind)
{
    if (kind == ROUTE_NETWORK && link->channel)
        undo(link);
    link->route = route_of_kind(kind);
    if (link->track)
        link->track->subject->route = link->route->name;
    transport.peers[link->peer].linked++;
    if (link->round)
        link->route->start(link);
}

void route_release(struct link *link)
{
    transport.peers[link->peer].linked -= link->route != NULL;
    undo(link);
    network_release(link);
}
