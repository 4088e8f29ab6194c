/* SPDX-License-Identifier: BSD-3-Clause */
/* How a call takes and leaves a request's guard, which may be the engine's lock; see pair/pair.h.
 */
#ifndef PARTIX_REQUEST_GUARD_H
#define PARTIX_REQUEST_GUARD_H

#include "progress/engine.h"
#include "progress/thread.h"

static inline void request_leave(struct lock *guard)
{
    if (guard == &engine_lock)
        progress_leave();
    else if (guard)
        lock_drop(guard);
}

/* Lets the engine do what an entered request may be waiting for. That can link it, and so hand it
 * to another guard, which is returned. */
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
