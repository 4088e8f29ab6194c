/* SPDX-License-Identifier: BSD-3-Clause */
/* Links a send with its receive, and tells each of the other's end. Every call needs the engine's
 * lock, except that a linked request's guard suffices for the inline ones. */
#ifndef PARTIX_PAIR_PAIRING_H
#define PARTIX_PAIR_PAIRING_H

#include "base/util.h"
#include "pair/pair.h"
#include "route/tracing.h"
#include "transport/transport.h"

enum control_kind {
    CONTROL_INIT,
    CONTROL_WITHDRAW,
    CONTROL_FORGET,
    CONTROL_OFFER,
    CONTROL_RETRACT,
    CONTROL_RETRACTED,
    CONTROL_PROPOSE,
    CONTROL_CONFIRM,
    CONTROL_FAIL,
    CONTROL_CLOSE,
    CONTROL_PIECE, /* these two are forward.c's */
    CONTROL_PIECE_WANTED,
    CONTROL_QUESTION, /* these two are watchdog.c's */
    CONTROL_ANSWER,
    CONTROL_PING, /* these two are liveness.c's */
    CONTROL_PONG,
    CONTROL_GPU_OFFER, /* this and the later ones are direct.c's */
    CONTROL_GPU_READY,
    CONTROL_GPU_MOVE,
    CONTROL_GPU_DECLINE,
    CONTROL_GPU_RECALL,
    CONTROL_GPU_CLOSED
};

/* The head of every letter. `to` and `from` are link ids. */
struct control_header {
    uint64_t kind, to, from, value;
};

/* Takes the request's place in the order of inits. */
void pairing_init(struct partix_request *request);

/* Begins to link the pair, unless that has been done: at the first Start, or Pbuf_prepare. */
void pairing_offer(struct partix_request *request);

/* Takes back an offer that Pbuf_prepare made in vain. It has taken effect once the request is no
 * longer `offered`, or has a peer's id after all. */
void pairing_retract(struct partix_request *request);

void pairing_post(const struct partix_request *request, enum control_kind kind, uint64_t value,
                  const void *body, size_t size);

/* The request that a letter is for, or NULL. */
struct partix_request *pairing_addressee(const struct control_message *message);

/* Acts on a letter and takes it over. Returns the request that it was for, if any. */
struct partix_request *pairing_read(struct control_message *message);

/* Tells the peer of a failure that began here, once that is possible. */
void pairing_report(struct partix_request *request);

/* Fails the rounds after `last_good`, because this rank has called MPI_Finalize. */
void pairing_fail_at_finalize(struct partix_request *request, uint64_t last_good);

/* Gives up a freed request's side. Returns whether the peer has no more use for any of it. */
bool pairing_close(struct partix_request *request);

static inline void pair_begin_round(struct partix_request *request)
{
    struct link *link = &request->link;
    link->round++;
    if (UNLIKELY(link->track))
        track_begin(link->track, link->round, false);
    if (link->route)
        link->route->start(link);
    else
        pairing_offer(request);
}

static inline void pair_send(struct partix_request *request, struct range partitions)
{
    struct link *link = &request->link;
    if (UNLIKELY(link->track) && link->route)
        tracing_send(link, partitions);
    else if (link->route)
        link->route->send(link, partitions);
    else if (!request->no_peer && !ranges_merge(&request->backlog, partitions))
        link_out_of_memory(link);
}

static inline bool pair_advance(struct partix_request *request, bool eager)
{
    struct link *link = &request->link;
    if (UNLIKELY(link->track) && link->route)
        return tracing_advance(link);
    return link->route ? link->route->advance(link, eager) : request->no_peer;
}

static inline bool pair_arrived(struct partix_request *request, int partition)
{
    struct link *link = &request->link;
    if (UNLIKELY(link->track) && link->route)
        return tracing_arrived(link, partition);
    return link->route ? link->route->arrived(link, partition) : request->no_peer;
}

static inline bool pair_prepare(struct partix_request *request)
{
    struct link *link = &request->link;
    return link->route ? link->route->prepare(link) : request->no_peer || !link->sends;
}

/* Whether the request has a peer, and has not failed. */
static inline bool pair_can_progress(const struct partix_request *request)
{
    return !request->no_peer && !link_failed(&request->link);
}

static inline const char *pair_route_name(const struct partix_request *request)
{
    return request->link.route ? request->link.route->name : "none";
}

/* For a failed request: whether nobody touches its buffer any more. */
static inline bool pair_abort(struct partix_request *request)
{
    struct link *link = &request->link;
    return !link->route || link->route->abort(link);
}

#endif
