/* SPDX-License-Identifier: BSD-3-Clause */
/* Rounds of a request with flag arrays. Kernels and streams may take part in them, so the engine
 * drives them, and the host's calls go through the same flags. The guard is the engine's lock. */
#include "flags/path.h"
#include "pair/pairing.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/direct_setup.h"
#include "request/prequest.h"
#include "request/rounds.h"

static bool active(const struct partix_request *request)
{
    return flags_active(request->flag_state);
}

/* Reports a failure to the peer at once, since the program may exit on seeing the error. */
static __attribute__((cold, noinline)) bool confirm_failure(struct partix_request *request)
{
    lock_take(&engine_lock);
    flags_poll(request->flag_state);
    pairing_report(request);
    bool confirmed = link_failed(&request->link);
    progress_leave();
    return confirmed;
}

static inline bool failed(struct partix_request *request)
{
    return UNLIKELY(flags_may_have_failed(request->flag_state)) && confirm_failure(request);
}

static bool pending(struct partix_request *request)
{
    return active(request) || failed(request);
}

static void start(struct partix_request *request)
{
    struct flag_state *state = request->flag_state;
    direct_setup_run();
    lock_take(&engine_lock);
    flags_start(state);
    engine_activate_flags(state);
    progress_leave();
    if (flags_has_kernels(state))
        direct_setup_await();
}

static bool arrived(struct partix_request *request, int partition)
{
    struct flag_state *state = request->flag_state;
    if (!flags_arrived(state, partition))
        progress_assist(&state->task);
    return flags_arrived(state, partition) || failed(request);
}

static bool done(struct partix_request *request)
{
    struct flag_state *state = request->flag_state;
    if (failed(request))
        return state->stopped; /* acquires [stopped] */
    if (flags_done(state))
        return true;
    progress_assist(&state->task);
    return flags_done(state);
}

static void finish(struct partix_request *request)
{
    flags_finish(request->flag_state);
}

static bool can_skip_wait(struct partix_request *request)
{
    return !flags_stream_busy(request->flag_state) && await_moving_round(request);
}

/* The user may free the buffer next, so the peer is asked to close its mapping of that buffer. */
static void release(struct partix_request *request)
{
    struct flag_state *state = request->flag_state;
    bool on_gpu = state->device != NULL;
    if (on_gpu)
        prequest_before_free(state);
    /* An enqueued mark that was still running may have failed the request. */
    while (failed(request) && !done(request))
        progress_pause();
    lock_take(&engine_lock);
    request->freed = true;
    if (on_gpu)
        direct_recall(&state->direct);
    flags_poll(state);
    engine_activate_flags(state);
    engine_update(request);
    progress_leave();
    if (on_gpu)
        direct_setup_after_free();
}

static bool in_round(struct partix_request *request)
{
    return flags_in_round(request->flag_state);
}

static bool set_mark(struct partix_request *request, int partition, bool marked)
{
    return flags_set_mark(request->flag_state, partition, marked);
}

static void send_marked(struct partix_request *request, struct range partitions)
{
    flags_send(request->flag_state, partitions);
}

/* The caller has polled the engine on taking the guard, and the engine sets the flags. */
static void poll_nothing(struct partix_request *request)
{
    (void)request;
}

static bool has_arrived(struct partix_request *request, int partition)
{
    return flags_arrived(request->flag_state, partition);
}

static bool prepared(struct partix_request *request)
{
    return flags_prepared(request->flag_state);
}

static const char *route_name(const struct partix_request *request)
{
    return flags_path(request->flag_state)->route_name(request);
}

static struct round_status status(struct partix_request *request, bool again)
{
    struct flag_state *state = request->flag_state;
    uint64_t round = request->link.round;
    /* Acquires [finished]. */
    struct round_status result = {.pending = partix_acquire(&state->control->finished) < round &&
                                             pair_can_progress(request) && state->whole < round &&
                                             state->completed < round,
                                  .enqueued = flags_stream_busy(state)};
    flags_path(state)->add_status(state, again, &result);
    return result;
}

static bool is_marked(const struct partix_request *request, int partition)
{
    return flags_path(request->flag_state)->is_marked(request->flag_state, partition);
}

static void abandon(struct partix_request *request)
{
    struct flag_state *state = request->flag_state;
    flags_poll(state);
    uint64_t round = request->link.round;
    if (request->offered)
        pairing_fail_at_finalize(request,
                                 round - (flags_active(state) && state->completed < round));
}

const struct round_ops flag_rounds = {
    .active = active,
    .failed = failed,
    .pending = pending,
    .start = start,
    .arrived = arrived,
    .done = done,
    .finish = finish,
    .can_skip_wait = can_skip_wait,
    .release = release,
    .in_round = in_round,
    .set_mark = set_mark,
    .send = send_marked,
    .poll = poll_nothing,
    .has_arrived = has_arrived,
    .prepared = prepared,
    .route_name = route_name,
    .status = status,
    .is_marked = is_marked,
    .abandon = abandon,
};
