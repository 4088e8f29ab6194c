/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/choose.h"

#include "base/util.h"
#include "route/network_setup.h"
#include "trace/track.h"
#include "transport/transport.h"

#define ASKED_FOR "asked for by PARTIX_ROUTE or partix_route"
#define BEST_REMAINING "the best that is left"

const struct route *route_of_kind(enum route_kind kind)
{
    static const struct route *const routes[] = {[ROUTE_STAGED] = &staged_route,
                                                 [ROUTE_SINGLE_COPY] = &single_copy_route,
                                                 [ROUTE_MAPPED] = &mapped_route,
                                                 [ROUTE_NETWORK] = &network_route};
    return routes[kind];
}

struct candidate {
    enum route_kind kind;
    bool as_first_choice; /* taken only where it is the fastest */
    const char *reason;
};

/* For ranks on one host, in order of preference. The network takes what all of these refuse. */
static const struct candidate candidates[] = {
    {ROUTE_MAPPED, true, "each side can address the other's buffer"},
    {ROUTE_SINGLE_COPY, true, "a large message, and the peer has over 8 MiB of staging"},
    {ROUTE_STAGED, true, "one host, and the message fits in staging"},
    {ROUTE_MAPPED, false, BEST_REMAINING},
    {ROUTE_SINGLE_COPY, false, BEST_REMAINING},
};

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

/* Takes the peer's partition count from its offer, and derives the link's span and units. */
static void learn_peer(struct link *link, const struct offer *theirs, bool could_share)
{
    *(link->sends ? &link->receive_partitions : &link->send_partitions) = theirs->partitions;
    uint64_t senders = (uint64_t)link->send_partitions,
             receivers = (uint64_t)link->receive_partitions;
    link->span = link->bytes ? link->bytes : senders * receivers;
    link->send_unit = link->span / senders;
    link->receive_unit = link->span / receivers;
    network_learn_buffers(link, theirs, could_share);
}

static void release_proposed(struct link *link)
{
    if (link->proposed)
        link->proposed->release(link);
    link->proposed = NULL;
}

/* The receiver's search for a route. */
struct search {
    struct offer ours;
    const struct offer *theirs;
    const struct partix_layout *layout; /* of the send buffer */
    struct plan plan;
    struct reasons *reasons;
};

/* Sets the route up if it can serve the pair, and returns whether it can. */
static bool try_route(struct link *link, struct search *search, struct candidate candidate)
{
    const struct route *route = route_of_kind(candidate.kind);
    const char *refusal = route->refusal ? route->refusal(link, &search->ours, search->theirs,
                                                          candidate.as_first_choice)
                                         : NULL;
    if (!refusal) {
        link->proposed = route;
        refusal = route->propose(link, search->theirs, search->layout, &search->plan);
    }
    if (refusal) {
        search->reasons->refused[candidate.kind] = refusal;
        release_proposed(link);
        return false;
    }
    search->plan.kind = (int32_t)candidate.kind;
    search->reasons->chosen = candidate.reason;
    return true;
}

struct plan route_propose(struct link *link, enum route_kind preferred, const struct offer *theirs,
                          const struct partix_layout *layout, struct reasons *reasons)
{
    struct search search = {route_offer(link, preferred), theirs, layout, {0}, reasons};
    preferred = preferred == ROUTE_AUTO ? (enum route_kind)theirs->preferred : preferred;
    bool could_share = transport.peers[link->peer].near && preferred != ROUTE_NETWORK;
    search.plan.could_share = could_share;
    *reasons = (struct reasons){0};
    learn_peer(link, theirs, could_share);

    bool found = preferred != ROUTE_AUTO && (could_share || preferred == ROUTE_NETWORK) &&
                 try_route(link, &search, (struct candidate){preferred, false, ASKED_FOR});
    for (size_t i = 0; could_share && !found && i < LENGTH(candidates); i++)
        found = candidates[i].kind != preferred && try_route(link, &search, candidates[i]);
    if (!found)
        try_route(link, &search,
                  (struct candidate){
                      ROUTE_NETWORK, false,
                      could_share
                          ? BEST_REMAINING
                          : "another host or namespace, or UCX's settings allow no shared memory"});
    return search.plan;
}

enum route_kind route_accept(struct link *link, const struct plan *plan, const struct offer *theirs,
                             const struct partix_layout *layout)
{
    enum route_kind kind = (enum route_kind)plan->kind;
    learn_peer(link, theirs, plan->could_share);
    link->proposed = route_of_kind(kind);
    return link->proposed->accept(link, theirs, layout, plan) ? kind : ROUTE_NETWORK;
}

void route_activate(struct link *link, enum route_kind kind)
{
    link->route = route_of_kind(kind);
    if (link->proposed != link->route)
        release_proposed(link);
    link->proposed = link->route;
    if (link->track)
        link->track->subject->route = link->route->name;
    transport.peers[link->peer].linked++;
    if (link->round)
        link->route->start(link);
}

void route_release(struct link *link)
{
    transport.peers[link->peer].linked -= link->route != NULL;
    /* A sender that has fallen back to the network may send packets before the receiver learns of
     * the fallback, so a link on any route may hold some. */
    if (link->proposed != &network_route)
        network_route.release(link);
    release_proposed(link);
}
