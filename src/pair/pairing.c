/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The letters of a pair, from the sender (>) and from the receiver (<):
 *
 *   > INIT       at Psend_init: takes a place in the receiving rank's match order
 *   > WITHDRAW   freed without a Start
 *   > FORGET     the communicator of such sends has been freed, and all its requests
 *   > OFFER      at the first Start or Pbuf_prepare: describes the buffer
 *   > RETRACT    takes back the OFFER of a Pbuf_prepare that the receiver did not join
 *   < RETRACTED  answers that, unless a PROPOSE has crossed it
 *   < PROPOSE    both have come that far: the receiver's buffer, and its choice of route
 *   > CONFIRM    the route, which is the network if the sender could not set up the proposed one
 *   <> FAIL      the last good round, and the cause; also in place of PROPOSE or CONFIRM
 *   <> CLOSE     freed; each side keeps what the other may touch until it has the other's CLOSE
 */
#include "pair/pairing.h"

#include "pair/graves.h"
#include "pair/match.h"
#include "pair/show.h"
#include "route/choose.h"

#include <inttypes.h>

/* The body of OFFER and PROPOSE, whose value is the user's partition count. The layout follows. */
struct terms {
    struct envelope envelope;
    struct offer offer;
    struct plan plan;
    uint64_t buffer_kind;
};

_Static_assert(sizeof(struct terms) <= LETTER_SURE &&
                   sizeof(struct envelope) + sizeof(struct failure) <= LETTER_SURE,
               "only a layout may be cut off");

void pairing_post(const struct partix_request *request, enum letter_kind kind, uint64_t value,
                  const void *body, size_t size)
{
    struct envelope envelope = {kind, request->link.peer_id, request->link.id, value};
    wire_post(request->link.peer, &envelope, sizeof envelope, body, size);
}

static void post_terms(const struct partix_request *request, enum letter_kind kind,
                       struct plan plan)
{
    const struct link *link = &request->link;
    struct terms terms = {{kind, link->peer_id, link->id, (uint64_t)request->partitions},
                          route_offer(link, request->wish),
                          plan,
                          request->buffer};
    wire_post(link->peer, &terms, sizeof terms, link->buffer.layout, terms.offer.footprint);
}

static void forget(struct comm_id comm, int peer, bool sends)
{
    struct envelope envelope = {.kind = LETTER_FORGET};
    if (sends)
        wire_post(peer, &envelope, sizeof envelope, &comm, sizeof comm);
    else
        match_forget(comm, peer, false);
}

void pairing_init(struct partix_request *request)
{
    if (request->no_peer)
        return;
    if (request->link.sends)
        pairing_post(request, LETTER_INIT, 0, &request->key, sizeof request->key);
    else
        request->entry = match_add(&request->key, 0);
    graves_tend(forget);
}

void pairing_report(struct partix_request *request)
{
    struct link *link = &request->link;
    if (!link_failed_here(link) && !request->last_send)
        return;
    /* Only the handshake can carry a failure that comes before the first round. */
    if (!link->route && link->round == 0)
        pair_begin_round(request);
    uint64_t last_good = atomic_load_explicit(&link->last_good, memory_order_relaxed);
    if (link->peer_id && last_good < request->last_good_sent) {
        request->last_good_sent = last_good;
        pairing_post(request, LETTER_FAIL, last_good, &link->failure, sizeof link->failure);
    }
}

static void note_terms(struct partix_request *request, const struct terms *terms)
{
    const struct link *link = &request->link;
    request->peer_buffer = (enum buffer_kind)terms->buffer_kind;
    if (link->track) {
        link->track->subject->peer_partitions = (int)terms->envelope.value;
        link->track->subject->send_id = link->sends ? link->id : link->peer_id;
    }
}

static void propose(struct partix_request *request, const struct terms *terms)
{
    struct reasons reasons;
    struct plan plan = route_propose(&request->link, request->wish, &terms->offer,
                                     (const void *)(terms + 1), &reasons);
    note_terms(request, terms);
    show_choice(request, (enum route_kind)plan.kind, &reasons);
    post_terms(request, LETTER_PROPOSE, plan);
}

static void on_match(void *offer_letter, void *receive)
{
    const struct terms *terms = (const void *)((struct letter *)offer_letter)->body;
    struct partix_request *request = receive;
    struct link *link = &request->link;
    request->entry = NULL;
    link->peer_id = terms->envelope.from;
    if (terms->offer.bytes != link->bytes)
        link_fail(link, 0, true, MPI_ERR_TRUNCATE,
                  "the sizes differ: rank %d sends %" PRIu64
                  " bytes with tag %d, but the receive is "
                  "for %" PRIu64 " bytes",
                  request->key.source, terms->offer.bytes, request->key.tag, link->bytes);
    if (((struct letter *)offer_letter)->cut)
        link_out_of_memory(link);
    if (link_failed(link))
        pairing_report(request);
    else
        propose(request, terms);
    reserve_free(offer_letter);
}

void pairing_offer(struct partix_request *request)
{
    if (request->offered || request->no_peer)
        return;
    request->offered = true;
    if (request->link.sends)
        post_terms(request, LETTER_OFFER, (struct plan){0});
    else
        match_start(request->entry, request, on_match);
}

void pairing_retract(struct partix_request *request)
{
    if (request->link.sends) {
        pairing_post(request, LETTER_RETRACT, 0, NULL, 0);
    } else {
        match_retract(request->entry);
        request->offered = false;
    }
}

static void on_retraction(int peer, uint64_t send_id)
{
    struct match_entry *entry = match_find_send(peer, send_id);
    struct envelope answer = {.kind = LETTER_RETRACTED, .to = send_id};
    if (entry) {
        reserve_free(match_retract(entry));
        wire_post(peer, &answer, sizeof answer, NULL, 0);
    }
}

bool pairing_close(struct partix_request *request)
{
    struct link *link = &request->link;
    if (request->no_peer)
        return true;
    if (!request->offered) {
        if (link->sends)
            pairing_post(request, LETTER_WITHDRAW, 0, NULL, 0);
        else
            match_bury(request->entry, on_match);
        graves_add(request);
        graves_tend(forget);
        return true;
    }
    /* A request that failed before it was matched stays, to pass the failure on. */
    if (link->peer_id && !request->close_sent) {
        request->close_sent = true;
        pairing_post(request, LETTER_CLOSE, link->round, NULL, 0);
    }
    return request->close_sent && request->peer_closed;
}

static void on_proposal(struct partix_request *request, const struct terms *terms)
{
    struct link *link = &request->link;
    enum route_kind kind =
        route_accept(link, &terms->plan, &terms->offer, (const void *)(terms + 1));
    note_terms(request, terms);
    if (kind != (enum route_kind)terms->plan.kind)
        show_change(request, "moves to network (the sender cannot reach the receiver's memory)");
    pairing_post(request, LETTER_CONFIRM, kind, NULL, 0);
    route_engage(link, kind);
    while (!ranges_empty(&request->backlog))
        pair_send(request, ranges_take(&request->backlog, request->link.send_partitions));
    ranges_free(&request->backlog);
}

static void read_addressed(struct partix_request *request, const struct envelope *envelope)
{
    struct link *link = &request->link;
    const struct failure *failure = (const void *)(envelope + 1);
    if (!link->peer_id)
        link->peer_id = envelope->from;
    if (envelope->kind == LETTER_RETRACTED) {
        request->offered = false;
    } else if (envelope->kind == LETTER_FAIL) {
        link_fail(link, envelope->value, false, failure->error_class,
                  "rank %d of MPI_COMM_WORLD reports: %s", link->peer, failure->cause);
    } else if (envelope->kind == LETTER_CLOSE) {
        request->peer_closed = true;
        link_fail(link, envelope->value, false, MPI_ERR_OTHER,
                  "rank %d of MPI_COMM_WORLD freed its request after round %" PRIu64, link->peer,
                  envelope->value);
    } else if (link_failed(link)) {
        return;
    } else if (envelope->kind == LETTER_PROPOSE) {
        on_proposal(request, (const void *)envelope);
    } else {
        route_engage(link, (enum route_kind)envelope->value);
    }
}

struct partix_request *pairing_read(struct letter *letter)
{
    const struct envelope *envelope = (const void *)letter->body;
    struct partix_request *request = NULL;
    if (envelope->kind == LETTER_OFFER) {
        match_start(match_find_send(letter->peer, envelope->from), letter, on_match);
        return NULL;
    }
    if (envelope->kind == LETTER_INIT) {
        match_add((const void *)(envelope + 1), envelope->from);
    } else if (envelope->kind == LETTER_FORGET) {
        match_forget(*(const struct comm_id *)(envelope + 1), letter->peer, true);
    } else if (envelope->kind == LETTER_RETRACT) {
        on_retraction(letter->peer, envelope->from);
    } else if (envelope->kind == LETTER_WITHDRAW) {
        match_bury(match_find_send(letter->peer, envelope->from), on_match);
    } else {
        request = pairing_addressee(letter);
        if (request && letter->cut)
            link_out_of_memory(&request->link);
        if (request)
            read_addressed(request, envelope);
    }
    reserve_free(letter);
    return request;
}

struct partix_request *pairing_addressee(const struct letter *letter)
{
    struct link *link = link_find(((const struct envelope *)(const void *)letter->body)->to);
    return link ? CONTAINER_OF(link, struct partix_request, link) : NULL;
}
