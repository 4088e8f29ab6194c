/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress/engine.h"

#include "pair/forward.h"
#include "pair/match.h"
#include "pair/pairing.h"
#include "pair/tombstones.h"
#include "progress/active.h"
#include "progress/liveness.h"
#include "route/choose.h"

#include <stdlib.h>

_Alignas(CACHE_LINE) struct lock engine_lock;
static bool keeps_guards;
static struct watchdog_messages watchdog_messages = TAILQ_HEAD_INITIALIZER(watchdog_messages);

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
    if (request->flag_state) {
        active_remove(request->flag_state);
        flags_destroy(request->flag_state);
    }
    track_close(link->track);
    ranges_free(&request->backlog);
    comm_count_requests(request->comm, -1);
    comm_release(request->comm);
    free(request->layout);
    free(link->received);
    free(request);
}

void engine_update(struct partix_request *request)
{
    const struct route *route = request->link.route;
    pairing_report(request);
    if (request->flag_state && request->flag_state->staged)
        direct_poll(&request->flag_state->direct);
    if (request->freed) {
        if ((!request->flag_state || flags_idle(request->flag_state)) && pairing_close(request))
            destroy(&request->link, NULL);
    } else if (!request->flag_state && (request->no_peer || (route && route->passive)) &&
               request->guard == &engine_lock) {
        /* Hands the request over to its callers. Releases [guard]. */
        atomic_store_explicit(&request->guard, keeps_guards ? &request->own_lock : NULL,
                              memory_order_release);
    }
}

static struct partix_request *read_for_gpu(struct control_message *message, uint64_t kind)
{
    struct partix_request *request = kind == CONTROL_GPU_CLOSED ? NULL : pairing_addressee(message);
    if (request) {
        direct_read(&request->flag_state->direct, message);
        flags_poll(request->flag_state);
    } else if (kind == CONTROL_GPU_CLOSED) {
        direct_count_answer();
    }
    reserve_free(message);
    return request;
}

static struct partix_request *read_control(struct control_message *message)
{
    uint64_t kind = ((const struct control_header *)(void *)message->body)->kind;
    if (kind >= CONTROL_GPU_OFFER)
        return read_for_gpu(message, kind);
    if (kind == CONTROL_QUESTION || kind == CONTROL_ANSWER) {
        TAILQ_INSERT_TAIL(&watchdog_messages, message, entry);
        return NULL;
    }
    if (kind == CONTROL_PIECE || kind == CONTROL_PIECE_WANTED) {
        forward_read(message);
        struct partix_request *request = pairing_addressee(message);
        reserve_free(message);
        return request;
    }
    if (kind < CONTROL_PING) {
        transport.peers[message->peer].talked = true;
        return pairing_read(message);
    }
    liveness_read(message);
    reserve_free(message);
    return NULL;
}

static void report(struct link *link, void *unused)
{
    (void)unused;
    pairing_report(CONTAINER_OF(link, struct partix_request, link));
}

bool engine_handle_messages(void)
{
    bool any = false;
    if (UNLIKELY(network_take_failures()))
        link_each(report, NULL);
    forward_refused_pieces();
    for (struct control_message *message; (message = transport_next_control()); any = true) {
        struct partix_request *request = read_control(message);
        if (request)
            engine_update(request);
    }
    return any;
}

void engine_take_watchdog_messages(struct watchdog_messages *into)
{
    TAILQ_CONCAT(into, &watchdog_messages, entry);
}

bool engine_poll(bool with_transport)
{
    bool worked = with_transport && transport_progress();
    worked |= engine_handle_messages();
    worked |= active_poll(engine_update);
    network_poll();
    return worked;
}

void engine_close(void)
{
    copy_run_deferred(copy_take_deferred());
    copy_take_refused();
    liveness_close();
    for (struct control_message *message; (message = TAILQ_FIRST(&watchdog_messages));) {
        TAILQ_REMOVE(&watchdog_messages, message, entry);
        reserve_free(message);
    }
    match_close();
    tombstones_close();
    link_each(destroy, NULL);
    link_close_register();
}
