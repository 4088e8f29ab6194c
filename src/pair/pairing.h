/* SPDX-License-Identifier: BSD-3-Clause */
/* The handshake that links a send with its receive, and the messages that report a failure or a
 * free to the peer. The pairing_ calls need the engine's lock. For the inline pair_ calls, the
 * request's guard suffices. */
#ifndef PARTIX_PAIR_PAIRING_H
#define PARTIX_PAIR_PAIRING_H

#include "base/util.h"
#include "pair/pair.h"
#include "route/tracing.h"
#include "transport/transport.h"

/* The kinds of control message. pairing.c explains those up to CONTROL_CLOSE. */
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
    CONTROL_PIECE, /* this and the next: see forward.c */
    CONTROL_PIECE_WANTED,
    CONTROL_QUESTION, /* this and the next: see watchdog/watchdog.c */
    CONTROL_ANSWER,
    CONTROL_PING, /* this and the next: see progress/liveness.c */
    CONTROL_PONG,
    CONTROL_GPU_OFFER, /* this and the rest: see gpu/direct.c */
    CONTROL_GPU_READY,
    CONTROL_GPU_MOVE,
    CONTROL_GPU_DECLINE,
    CONTROL_GPU_RECALL,
    CONTROL_GPU_CLOSED
};

/* The start of every control message. `kind` is an enum control_kind, `to` and `from` are link ids,
 * and the meaning of `value` depends on the kind. */
struct control_header {
    uint64_t kind, to, from, value;
};

/* Gives a new request its place in the receiving rank's order of inits. */
void pairing_init(struct partix_request *request);

/* Begins to link the pair, unless that has been done: at the first Start, or Pbuf_prepare. */
void pairing_offer(struct partix_request *request);

/* Takes back an offer of Pbuf_prepare that found no match. The caller then polls until either
 * `offered` is false, or `link.peer_id` is set because the pair has matched after all. */
void pairing_retract(struct partix_request *request);

/* Sends a control message to the request's peer. `body` follows the header. */
void pairing_post(const struct partix_request *request, enum control_kind kind, uint64_t value,
                  const void *body, size_t size);

/* The request to which a control message is addressed, or NULL if there is none. */
struct partix_request *pairing_target(const struct control_message *message);

/* Handles a control message of pairing.c, and takes ownership of it. Returns the request to which
 * it was addressed, if any. */
struct partix_request *pairing_read(struct control_message *message);

/* Sends FAIL if the request has failed on this rank. The message needs the peer's id, so for an
 * unmatched request a later call sends it. */
void pairing_report(struct partix_request *request);

/* Fails the rounds after `last_good`, because this rank has called MPI_Finalize. */
void pairing_fail_at_finalize(struct partix_request *request, uint64_t last_good);

/* Tells the peer that the request is freed. Returns whether the request can be destroyed, because
 * the peer will not touch it again. Call it again later if not. */
bool pairing_close(struct partix_request *request);

/* The following wrap the calls of struct route. They add tracing, and handle a pair that has no
 * route yet or no peer. */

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

/* Stops a failed request's round. Returns whether both ranks have stopped using its buffer. */
static inline bool pair_abort(struct partix_request *request)
{
    struct link *link = &request->link;
    return !link->route || link->route->abort(link);
}

#endif
