/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress/engine.h"

#include "pair/forward.h"
#include "pair/graves.h"
#include "pair/match.h"
#include "pair/pairing.h"
#include "progress/liveness.h"
#include "progress/watch.h"
#include "route/choose.h"

#include <stdlib.h>

_Alignas(CACHE_LINE) struct lock engine_lock;
static bool keeps_guards;
static struct inquiries inquiries = TAILQ_HEAD_INITIALIZER(inquiries);

void engine_open(bool guarded)
{
    keeps_guards = guarded;
    network_open();
}

static void destroy(struct link *link, void *unused)
{
    (void)unused;
    struct partix_request *request = CONTAINER_OF(link, struct partix_request, link);
    route_release(link);
    link_unregister(link);
    if (request->trigger) {
        watch_remove(request->trigger);
        trigger_destroy(request->trigger);
    }
    track_close(link->track);
    ranges_free(&request->backlog);
    comm_count_requests(request->comm, -1);
    comm_release(request->comm);
    free(request->layout);
    free(link->tally);
    free(request);
}

void engine_settle(struct partix_request *request)
{
    const struct route *route = request->link.route;
    pairing_report(request);
    if (request->trigger && request->trigger->staged)
        direct_poll(&request->trigger->direct);
    if (request->freed) {
        if ((!request->trigger || trigger_idle(request->trigger)) && pairing_close(request))
            destroy(&request->link, NULL);
    } else if (!request->trigger && (request->no_peer || (route && route->passive)) &&
               request->guard == &engine_lock) {
        /* Hands the request over to its callers. Releases [guard]. */
        atomic_store_explicit(&request->guard, keeps_guards ? &request->own_lock : NULL,
                              memory_order_release);
    }
}

static struct partix_request *read_for_gpu(struct letter *letter, uint64_t kind)
{
    struct partix_request *request = kind == LETTER_GPU_CLOSED ? NULL : pairing_addressee(letter);
    if (request) {
        direct_read(&request->trigger->direct, letter);
        trigger_poll(request->trigger);
    } else if (kind == LETTER_GPU_CLOSED) {
        direct_count_answer();
    }
    reserve_free(letter);
    return request;
}

static struct partix_request *read_letter(struct letter *letter)
{
    uint64_t kind = ((const struct envelope *)(void *)letter->body)->kind;
    if (kind >= LETTER_GPU_OFFER)
        return read_for_gpu(letter, kind);
    if (kind == LETTER_QUESTION || kind == LETTER_ANSWER) {
        TAILQ_INSERT_TAIL(&inquiries, letter, entry);
        return NULL;
    }
    if (kind == LETTER_PIECE || kind == LETTER_PIECE_WANTED) {
        forward_read(letter);
        struct partix_request *request = pairing_addressee(letter);
        reserve_free(letter);
        return request;
    }
    if (kind < LETTER_PING) {
        wire.peers[letter->peer].talked = true;
        return pairing_read(letter);
    }
    liveness_read(letter);
    reserve_free(letter);
    return NULL;
}

static void report(struct link *link, void *unused)
{
    (void)unused;
    pairing_report(CONTAINER_OF(link, struct partix_request, link));
}

bool engine_read_letters(void)
{
    bool any = false;
    if (UNLIKELY(network_take_failures()))
        link_each(report, NULL);
    forward_refused_pieces();
    for (struct letter *letter; (letter = wire_collect()); any = true) {
        struct partix_request *request = read_letter(letter);
        if (request)
            engine_settle(request);
    }
    return any;
}

void engine_take_inquiries(struct inquiries *into)
{
    TAILQ_CONCAT(into, &inquiries, entry);
}

bool engine_poll(bool with_wire)
{
    bool worked = with_wire && wire_progress();
    worked |= engine_read_letters();
    worked |= watch_poll(engine_settle);
    network_poll();
    return worked;
}

void engine_close(void)
{
    copy_run_deferred(copy_take_deferred());
    copy_take_refused();
    liveness_close();
    for (struct letter *letter; (letter = TAILQ_FIRST(&inquiries));) {
        TAILQ_REMOVE(&inquiries, letter, entry);
        reserve_free(letter);
    }
    match_close();
    graves_close();
    link_each(destroy, NULL);
    link_close_register();
}
