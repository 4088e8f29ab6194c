/* SPDX-License-Identifier: BSD-3-Clause */
/* Helpers for calls that hold a request's guard, the lock that protects the request at present.
 * pair_enter in pair/pair.h takes the guard. */
#ifndef PARTIX_REQUEST_GUARD_H
#define PARTIX_REQUEST_GUARD_H

#include "progress/engine.h"
#include "progress/thread.h"

/* Drops the guard that pair_enter returned, which may be NULL. */
static inline void request_leave(struct lock *guard)
{
    if (guard == &engine_lock)
        progress_leave();
    else if (guard)
        lock_drop(guard);
}

/* Polls the engine if `guard`, which the caller holds, is the engine's lock. The poll may link the
 * request and so change its guard. Returns the guard that the caller holds afterwards. */
static inline struct lock *request_poll(struct partix_request *request, struct lock *guard)
{
    if (guard != &engine_lock)
        return guard;
    progress_poll();
    if (guard == atomic_load_explicit(&request->guard, memory_order_relaxed))
        return guard;
    progress_leave();
    return pair_enter(request);
}

static inline struct lock *request_enter_polling(struct partix_request *request)
{
    return request_poll(request, pair_enter(request));
}

#endif
