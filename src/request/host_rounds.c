/* SPDX-License-Identifier: BSD-3-Clause */
/* Rounds that only the host's calls take part in. Each call drives the pair's route itself. */
#include "pair/pairing.h"
#include "request/guard.h"
#include "request/rounds.h"

/* Acquires [active]. */
inline bool host_rounds_active(const struct partix_request *request)
{
    return atomic_load_explicit(&request->active, memory_order_acquire);
}

static __attribute__((noinline, cold)) void tell_peer(struct partix_request *request)
{
    lock_take(&engine_lock);
    pairing_report(request);
    progress_leave();
}

/* Reports a failure to the peer at once, since the program may exit on seeing the error. */
inline bool host_rounds_failed(struct partix_request *request)
{
    if (!UNLIKELY(link_failed(&request->link)))
        return false;
    tell_peer(request);
    return true;
}

inline bool host_rounds_pending(struct partix_request *request)
{
    return host_rounds_active(request) || host_rounds_failed(request);
}

inline void host_rounds_start(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    atomic_store_explicit(&request->active, true, memory_order_relaxed);
    pair_begin_round(request);
    request_leave(guard);
}

bool host_rounds_arrived(struct partix_request *request, int partition)
{
    struct lock *guard = request_enter_polling(request);
    bool settled = link_failed(&request->link) || pair_arrived(request, partition) ||
                   pair_advance(request, true) || pair_arrived(request, partition);
    request_leave(guard);
    return settled;
}

inline bool host_rounds_done(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    /* Polling UCX may cost a system call, so skip it if the round is already complete. */
    if (request->link.route != &network_route || !pair_advance(request, false))
        guard = request_poll(request, guard);
    bool over = link_failed(&request->link) ? pair_abort(request) : pair_advance(request, false);
    request_leave(guard);
    return over;
}

/* Releases [active]: the buffer, to a thread that finds the request inactive. */
inline void host_rounds_finish(struct partix_request *request)
{
    atomic_store_explicit(&request->active, false, memory_order_release);
}

static bool is_marked(const struct partix_request *request, int partition)
{
    return request->stamps[partition] == (uint8_t)request->link.round;
}

static bool all_marked(const struct partix_request *request)
{
    int partition = 0;
    while (partition < request->partitions && is_marked(request, partition))
        partition++;
    return partition == request->partitions;
}

/* A fully marked send needs no Wait: a freed request lasts until its peer is freed too, and the
 * engine or the receiver moves the rest. */
static bool can_skip_wait(struct partix_request *request)
{
    return request->link.sends ? host_rounds_done(request) || all_marked(request)
                               : await_moving_round(request);
}

static void release(struct partix_request *request)
{
    while (host_rounds_failed(request) && !host_rounds_done(request))
        progress_pause();
    lock_take(&engine_lock);
    request->freed = true;
    engine_update(request);
    progress_leave();
}

inline bool host_rounds_in_round(struct partix_request *request)
{
    return atomic_load_explicit(&request->active, memory_order_relaxed);
}

inline bool host_rounds_set_mark(struct partix_request *request, int partition, bool marked)
{
    /* A mark is taken back by stamping the partition with the previous round. */
    uint8_t value = (uint8_t)(request->link.round - !marked);
    if (request->stamps[partition] == value)
        return false;
    request->stamps[partition] = value;
    return true;
}

inline void host_rounds_send(struct partix_request *request, struct range partitions)
{
    pair_send(request, partitions);
}

bool host_rounds_has_arrived(struct partix_request *request, int partition)
{
    return pair_arrived(request, partition);
}

static void poll_route(struct partix_request *request)
{
    pair_advance(request, true);
}

static struct round_status status(struct partix_request *request, bool again)
{
    (void)again;
    struct link *link = &request->link;
    return (struct round_status){.pending = host_rounds_in_round(request) &&
                                            pair_can_progress(request) &&
                                            !(link->route && link->route->is_complete(link)),
                                 .marks_known = true};
}

static void abandon(struct partix_request *request)
{
    if (!request->offered)
        return;
    /* A send that lacks only its Wait still arrives, and only the rounds after it fail. */
    request->last_send =
        host_rounds_in_round(request) && request->link.sends && all_marked(request);
    bool interrupted = host_rounds_in_round(request) && !request->last_send;
    pairing_fail_at_finalize(request, request->link.round - interrupted);
    if (interrupted)
        pair_abort(request);
}

const struct round_ops host_rounds = {
    .active = host_rounds_active,
    .failed = host_rounds_failed,
    .pending = host_rounds_pending,
    .start = host_rounds_start,
    .arrived = host_rounds_arrived,
    .done = host_rounds_done,
    .finish = host_rounds_finish,
    .can_skip_wait = can_skip_wait,
    .release = release,
    .in_round = host_rounds_in_round,
    .set_mark = host_rounds_set_mark,
    .send = host_rounds_send,
    .poll = poll_route,
    .has_arrived = host_rounds_has_arrived,
    .prepared = pair_prepare,
    .route_name = pair_route_name,
    .status = status,
    .is_marked = is_marked,
    .abandon = abandon,
};
