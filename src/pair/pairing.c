/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The control messages of a pair, from the sender (>) and from the receiver (<):
 *
 *   > INIT       at Psend_init: takes a place in the receiving rank's match order
 *   > WITHDRAW   the send was freed without a Start, and leaves a tombstone
 *   > FORGET     a communicator and all its requests are freed, so its tombstones can go
 *   > OFFER      at the first Start or Pbuf_prepare: describes the send buffer
 *   > RETRACT    takes back the OFFER of a Pbuf_prepare that found no match
 *   < RETRACTED  answers RETRACT, unless the pair has matched meanwhile
 *   < PROPOSE    the pair has matched: describes the receive buffer, and chooses a route
 *   > CONFIRM    the route, which is the network if the sender could not set up the proposed one
 *   <> FAIL      the last good round, and the cause; also in place of PROPOSE or CONFIRM
 *   <> CLOSE     freed; each side keeps what the other may touch until it has the other's CLOSE
 */
#include "pair/pairing.h"

#include "pair/match.h"
#include "pair/route_report.h"
#include "pair/tombstones.h"
#include "route/choose.h"

#include <inttypes.h>

/* An OFFER or PROPOSE. `header.value` is the user's partition count. The buffer's layout, if it has
 * one, follows this struct. */
struct handshake {
    struct control_header header;
    struct offer offer;
    struct plan plan;     /* PROPOSE only */
    uint64_t buffer_kind; /* an enum buffer_kind */
};

_Static_assert(sizeof(struct handshake) <= CONTROL_RESERVED_SIZE &&
                   sizeof(struct control_header) + sizeof(struct failure) <= CONTROL_RESERVED_SIZE,
               "only a layout may be cut off");

void pairing_post(const struct partix_request *request, enum control_kind kind, uint64_t value,
                  const void *body, size_t size)
{
    struct control_header header = {kind, request->link.peer_id, request->link.id, value};
    transport_send_control(request->link.peer, &header, sizeof header, body, size);
}

static void post_handshake(const struct partix_request *request, enum control_kind kind,
                           struct plan plan)
{
    const struct link *link = &request->link;
    struct handshake handshake = {{kind, link->peer_id, link->id, (uint64_t)request->partitions},
                                  route_offer(link, request->preferred),
                                  plan,
                                  request->buffer};
    transport_send_control(link->peer, &handshake, sizeof handshake, link->buffer.layout,
                           handshake.offer.footprint);
}

/* Drops this rank's tombstones for a freed communicator. Those of sends are on the peer. */
static void forget(struct comm_id comm, int peer, bool sends)
{
    struct control_header header = {.kind = CONTROL_FORGET};
    if (sends)
        transport_send_control(peer, &header, sizeof header, &comm, sizeof comm);
    else
        match_forget(comm, peer, false);
}

void pairing_init(struct partix_request *request)
{
    if (request->no_peer)
        return;
    if (request->link.sends)
        pairing_post(request, CONTROL_INIT, 0, &request->key, sizeof request->key);
    else
        request->entry = match_add(&request->key, 0);
    tombstones_collect(forget);
}

static __attribute__((cold, noinline)) void report_failure(struct partix_request *request)
{
    struct link *link = &request->link;
    /* Only the handshake can carry a failure that comes before the first round. */
    if (!link->route && link->round == 0)
        pair_begin_round(request);
    uint64_t last_good = atomic_load_explicit(&link->last_good, memory_order_relaxed);
    if (link->peer_id && last_good < request->last_good_sent) {
        request->last_good_sent = last_good;
        pairing_post(request, CONTROL_FAIL, last_good, &link->failure, sizeof link->failure);
    }
}

inline void pairing_report(struct partix_request *request)
{
    if (UNLIKELY(link_failed_here(&request->link) || request->last_send))
        report_failure(request);
}

void pairing_fail_at_finalize(struct partix_request *request, uint64_t last_good)
{
    struct link *link = &request->link;
    link_fail(link, last_good, !request->last_send, MPI_ERR_OTHER,
              "MPI_Finalize was called %s round %" PRIu64,
              last_good < link->round ? "during" : "after", link->round);
    pairing_report(request);
}

static void note_handshake(struct partix_request *request, const struct handshake *handshake)
{
    const struct link *link = &request->link;
    request->peer_buffer = (enum buffer_kind)handshake->buffer_kind;
    if (link->track) {
        link->track->subject->peer_partitions = (int)handshake->header.value;
        link->track->subject->send_id = link->sends ? link->id : link->peer_id;
    }
}

static void propose(struct partix_request *request, const struct handshake *handshake)
{
    struct reasons reasons;
    struct plan plan = route_propose(&request->link, request->preferred, &handshake->offer,
                                     (const void *)(handshake + 1), &reasons);
    note_handshake(request, handshake);
    report_route_choice(request, (enum route_kind)plan.kind, &reasons);
    post_handshake(request, CONTROL_PROPOSE, plan);
}

/* The match_handler. A send's owner is its OFFER message, and a receive's is its request. */
static void on_match(void *offer_control, void *receive)
{
    const struct handshake *handshake =
        (const void *)((struct control_message *)offer_control)->body;
    struct partix_request *request = receive;
    struct link *link = &request->link;
    request->entry = NULL;
    link->peer_id = handshake->header.from;
    if (handshake->offer.bytes != link->bytes)
        link_fail(link, 0, true, MPI_ERR_TRUNCATE,
                  "the sizes differ: rank %d sends %" PRIu64
                  " bytes with tag %d, but the receive is "
                  "for %" PRIu64 " bytes",
                  request->key.source, handshake->offer.bytes, request->key.tag, link->bytes);
    if (((struct control_message *)offer_control)->truncated)
        link_out_of_memory(link);
    if (link_failed(link))
        pairing_report(request);
    else
        propose(request, handshake);
    reserve_free(offer_control);
}

void pairing_offer(struct partix_request *request)
{
    if (request->offered || request->no_peer)
        return;
    request->offered = true;
    if (request->link.sends)
        post_handshake(request, CONTROL_OFFER, (struct plan){0});
    else
        match_start(request->entry, request, on_match);
}

void pairing_retract(struct partix_request *request)
{
    if (request->link.sends) {
        pairing_post(request, CONTROL_RETRACT, 0, NULL, 0);
    } else {
        match_retract(request->entry);
        request->offered = false;
    }
}

static void on_retraction(int peer, uint64_t send_id)
{
    struct match_entry *entry = match_find_send(peer, send_id);
    struct control_header answer = {.kind = CONTROL_RETRACTED, .to = send_id};
    if (entry) {
        reserve_free(match_retract(entry));
        transport_send_control(peer, &answer, sizeof answer, NULL, 0);
    }
}

bool pairing_close(struct partix_request *request)
{
    struct link *link = &request->link;
    if (request->no_peer)
        return true;
    if (!request->offered) {
        if (link->sends)
            pairing_post(request, CONTROL_WITHDRAW, 0, NULL, 0);
        else
            match_withdraw(request->entry, on_match);
        tombstones_add(request);
        tombstones_collect(forget);
        return true;
    }
    /* A request that failed before it was matched stays, to pass the failure on. */
    if (link->peer_id && !request->close_sent) {
        request->close_sent = true;
        pairing_post(request, CONTROL_CLOSE, link->round, NULL, 0);
    }
    return request->close_sent && request->peer_closed;
}

/* The sender sets up the route, confirms it, and sends the partitions marked so far. */
static void on_proposal(struct partix_request *request, const struct handshake *handshake)
{
    struct link *link = &request->link;
    enum route_kind kind =
        route_accept(link, &handshake->plan, &handshake->offer, (const void *)(handshake + 1));
    note_handshake(request, handshake);
    if (kind != (enum route_kind)handshake->plan.kind)
        report_route_change(request,
                            "moves to network (the sender cannot reach the receiver's memory)");
    pairing_post(request, CONTROL_CONFIRM, kind, NULL, 0);
    route_activate(link, kind);
    while (!ranges_empty(&request->backlog))
        pair_send(request, ranges_take(&request->backlog, request->link.send_partitions));
    ranges_free(&request->backlog);
}

/* Handles RETRACTED, FAIL, CLOSE, PROPOSE and, in the last branch, CONFIRM. */
static void read_addressed(struct partix_request *request, const struct control_header *header)
{
    struct link *link = &request->link;
    const struct failure *failure = (const void *)(header + 1);
    if (!link->peer_id)
        link->peer_id = header->from;
    if (header->kind == CONTROL_RETRACTED) {
        request->offered = false;
    } else if (header->kind == CONTROL_FAIL) {
        link_fail(link, header->value, false, failure->error_class,
                  "rank %d of MPI_COMM_WORLD reports: %s", link->peer, failure->cause);
    } else if (header->kind == CONTROL_CLOSE) {
        request->peer_closed = true;
        link_fail(link, header->value, false, MPI_ERR_OTHER,
                  "rank %d of MPI_COMM_WORLD freed its request after round %" PRIu64, link->peer,
                  header->value);
    } else if (link_failed(link)) {
        return;
    } else if (header->kind == CONTROL_PROPOSE) {
        on_proposal(request, (const void *)header);
    } else {
        route_activate(link, (enum route_kind)header->value);
    }
}

struct partix_request *pairing_read(struct control_message *message)
{
    const struct control_header *header = (const void *)message->body;
    struct partix_request *request = NULL;
    if (header->kind == CONTROL_OFFER) {
        match_start(match_find_send(message->peer, header->from), message, on_match);
        return NULL;
    }
    if (header->kind == CONTROL_INIT) {
        match_add((const void *)(header + 1), header->from);
    } else if (header->kind == CONTROL_FORGET) {
        match_forget(*(const struct comm_id *)(header + 1), message->peer, true);
    } else if (header->kind == CONTROL_RETRACT) {
        on_retraction(message->peer, header->from);
    } else if (header->kind == CONTROL_WITHDRAW) {
        match_withdraw(match_find_send(message->peer, header->from), on_match);
    } else {
        request = pairing_target(message);
        if (request && message->truncated)
            link_out_of_memory(&request->link);
        if (request)
            read_addressed(request, header);
    }
    reserve_free(message);
    return request;
}

struct partix_request *pairing_target(const struct control_message *message)
{
    struct link *link = link_find(((const struct control_header *)(const void *)message->body)->to);
    return link ? CONTAINER_OF(link, struct partix_request, link) : NULL;
}
