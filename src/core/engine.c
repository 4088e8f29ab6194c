/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/engine.h"

#include "core/match.h"
#include "core/pairing.h"
#include "core/watch.h"
#include "route/choose.h"

#include <stdlib.h>

_Alignas(CACHE_LINE) struct lock engine_lock;
static bool many_threads;

void engine_open(bool threaded)
{
    many_threads = threaded;
    network_open();
}

static void destroy(struct link *link)
{
    struct partix_request *request = CONTAINER_OF(link, struct partix_request, link);
    route_release(link);
    link_unregister(link);
    if (request->trigger) {
        watch_remove(request->trigger);
        trigger_destroy(request->trigger);
    }
    ranges_free(&request->backlog);
    comm_release(request->comm);
    free(request->layout);
    free(link->tally);
    free(request);
}

void engine_settle(struct partix_request *request)
{
    const struct route *route = request->link.route;
    pairing_report(request);
    if (request->freed) {
        if ((!request->trigger || trigger_idle(request->trigger)) && pairing_close(request))
            destroy(&request->link);
    } else if (!request->trigger && (request->no_peer || (route && route->passive)) &&
               request->guard == &engine_lock) {
        /* Hands the request over to its callers; pairs with the acquire in pair_enter. */
        atomic_store_explicit(&request->guard, many_threads ? &request->own_lock : NULL,
                              memory_order_release);
    }
}

/* A side whose payload is in host memory has no use for these. */
static struct partix_request *read_for_gpu(struct letter *letter)
{
    struct partix_request *request = pairing_addressee(letter);
    struct trigger *trigger = request ? request->trigger : NULL;
    if (trigger && trigger->staged) {
        direct_read(&trigger->direct, letter);
        trigger_poll(trigger);
    }
    free(letter);
    return request;
}

bool engine_read_letters(void)
{
    bool any = false;
    for (struct letter *letter; (letter = wire_collect()); any = true) {
        bool for_gpu = ((const struct envelope *)(void *)letter->body)->kind >= LETTER_GPU_OFFER;
        struct partix_request *request = for_gpu ? read_for_gpu(letter) : pairing_read(letter);
        if (request)
            engine_settle(request);
    }
    return any;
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
    match_close();
    link_close_register(destroy);
    network_close();
}
