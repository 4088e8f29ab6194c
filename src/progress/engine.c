/* SPDX-License-Identifier: BSD-3-Clause */
/* The engine's poll, the dispatch of control messages, and the destruction of requests. */
#include "progress/engine.h"

#include "flags/state.h"
#include "pair/forward.h"
#include "pair/match.h"
#include "pair/pairing.h"
#include "pair/tombstones.h"
#include "progress/active.h"
#include "progress/liveness.h"
#include "route/choose.h"

#include <stdlib.h>

_Alignas(CACHE_LINE) struct lock engine_lock;
static bool keeps_guards; /* see engine_open */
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
        active_remove(&request->flag_state->task);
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
    } else if (!request->flag_state && !request->is_part &&
               (request->no_peer || (route && route->passive)) && request->guard == &engine_lock) {
        /* The engine will not drive this request again. Releases [guard]. */
        atomic_store_explicit(&request->guard, keeps_guards ? &request->own_lock : NULL,
                              memory_order_release);
    }
}

static bool poll_flags(struct task *task)
{
    struct flag_state *state = CONTAINER_OF(task, struct flag_state, task);
    bool worked = flags_poll(state);
    if (flags_idle(state))
        active_remove(task);
    engine_update(state->request);
    return worked;
}

static bool flags_task_on_gpu(const struct task *task)
{
    return flags_on_gpu(CONTAINER_OF(task, const struct flag_state, task));
}

void engine_activate_flags(struct flag_state *state)
{
    static const struct task_ops ops = {poll_flags, flags_task_on_gpu};
    state->task.ops = &ops;
    state->task.needs_thread = state->device != NULL;
    active_add(&state->task);
}

/* Handlers of control messages. Each takes ownership of its message, and returns the request to
 * which the message was addressed, if any. */

static struct partix_request *on_handshake(struct control_message *message)
{
    transport.peers[message->peer].talked = true;
    return pairing_read(message);
}

static struct partix_request *on_piece(struct control_message *message)
{
    forward_read(message);
    struct partix_request *request = pairing_target(message);
    reserve_free(message);
    return request;
}

static struct partix_request *on_watchdog(struct control_message *message)
{
    TAILQ_INSERT_TAIL(&watchdog_messages, message, entry);
    return NULL;
}

static struct partix_request *on_ping(struct control_message *message)
{
    liveness_read(message);
    reserve_free(message);
    return NULL;
}

static struct partix_request *on_direct(struct control_message *message)
{
    struct partix_request *request = pairing_target(message);
    if (request) {
        direct_read(&request->flag_state->direct, message);
        flags_poll(request->flag_state);
    }
    reserve_free(message);
    return request;
}

static struct partix_request *on_direct_closed(struct control_message *message)
{
    direct_count_answer();
    reserve_free(message);
    return NULL;
}

static struct partix_request *(*const handlers[])(struct control_message *) = {
    [CONTROL_INIT] = on_handshake,    [CONTROL_WITHDRAW] = on_handshake,
    [CONTROL_FORGET] = on_handshake,  [CONTROL_OFFER] = on_handshake,
    [CONTROL_RETRACT] = on_handshake, [CONTROL_RETRACTED] = on_handshake,
    [CONTROL_PROPOSE] = on_handshake, [CONTROL_CONFIRM] = on_handshake,
    [CONTROL_FAIL] = on_handshake,    [CONTROL_CLOSE] = on_handshake,
    [CONTROL_PIECE] = on_piece,       [CONTROL_PIECE_WANTED] = on_piece,
    [CONTROL_QUESTION] = on_watchdog, [CONTROL_ANSWER] = on_watchdog,
    [CONTROL_PING] = on_ping,         [CONTROL_PONG] = on_ping,
    [CONTROL_GPU_OFFER] = on_direct,  [CONTROL_GPU_READY] = on_direct,
    [CONTROL_GPU_MOVE] = on_direct,   [CONTROL_GPU_DECLINE] = on_direct,
    [CONTROL_GPU_RECALL] = on_direct, [CONTROL_GPU_CLOSED] = on_direct_closed,
};

static void report(struct link *link, void *unused)
{
    (void)unused;
    pairing_report(CONTAINER_OF(link, struct partix_request, link));
}

inline bool engine_handle_messages(void)
{
    bool any = false;
    if (UNLIKELY(network_take_failures()))
        link_each(report, NULL);
    forward_refused_pieces();
    for (struct control_message *message; (message = transport_next_control()); any = true) {
        const struct control_header *header = (const void *)message->body;
        struct partix_request *request = handlers[header->kind](message);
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
    worked |= active_poll();
    network_poll();
    return worked;
}

void engine_close(void)
{
    copy_run_deferred(copy_take_deferred());
    copy_take_refused();
    liveness_close();
    active_close();
    for (struct control_message *message; (message = TAILQ_FIRST(&watchdog_messages));) {
        TAILQ_REMOVE(&watchdog_messages, message, entry);
        reserve_free(message);
    }
    match_close();
    tombstones_close();
    link_each(destroy, NULL);
    link_free_table();
}
