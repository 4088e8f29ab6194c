/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/request.h"

#include "api/runtime.h"
#include "base/clock.h"
#include "base/error.h"
#include "pair/pairing.h"
#include "progress/active.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/direct_setup.h"
#include "request/prequest.h"

#include <stdlib.h>
#include <string.h>

/* How long Request_free waits for a round that stands still, in case its data is on the way. */
#define FREE_GRACE_NS 1000000000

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

/* Acquires [trigger]. */
static inline struct flag_state *flag_state_of(const struct partix_request *request)
{
    return atomic_load_explicit(&request->flag_state, memory_order_acquire);
}

static void describe(struct partix_request *request, const struct request_spec *spec)
{
    struct link *link = &request->link;
    request->kind = REQUEST_PAIR;
    request->ops = &pair_ops;
    request->guard = &engine_lock;
    request->no_peer = spec->rank == MPI_PROC_NULL;
    request->partitions = spec->partitions;
    request->stamps = (uint8_t *)(request + 1);
    request->comm = spec->comm;
    request->preferred = spec->preferred;
    request->key =
        (struct match_key){.comm = comm_id(spec->comm),
                           .source = spec->sends ? comm_rank(spec->comm) : spec->rank,
                           .world_source = spec->sends ? transport.rank : spec->world_rank,
                           .tag = spec->tag};

    link->sends = spec->sends;
    link->peer = request->no_peer ? transport.rank : spec->world_rank;
    link->bytes = spec->layout->size;
    link->last_good = request->last_good_sent = UINT64_MAX;
    *(spec->sends ? &link->send_partitions : &link->receive_partitions) = spec->partitions;
    link->buffer = (struct partix_buffer){spec->buffer, spec->layout};
    if (spec->layout->runs <= 1)
        link->buffer = (struct partix_buffer){
            (char *)((uintptr_t)spec->buffer + (uintptr_t)spec->layout->low), NULL};
    request->layout = spec->layout;

    bool received = !spec->sends && !request->no_peer;
    request->status.MPI_SOURCE = spec->sends ? MPI_ANY_SOURCE : spec->rank;
    request->status.MPI_TAG = received ? spec->tag : MPI_ANY_TAG;
    PMPI_Status_set_elements_x(&request->status, MPI_BYTE, received ? (MPI_Count)link->bytes : 0);
    PMPI_Status_set_cancelled(&request->status, 0);
}

static bool enlist(struct partix_request *request)
{
    struct link *link = &request->link;
    if (!link->sends) {
        link->received = calloc((size_t)link->receive_partitions, sizeof *link->received);
        if (!link->received)
            return false;
    }
    lock_take(&engine_lock);
    bool registered = link_register(link);
    if (registered) {
        comm_count_requests(request->comm, 1);
        if (!request->no_peer)
            link->track = track_open(&(struct subject){.sends = link->sends,
                                                       .peer = link->peer,
                                                       .tag = request->key.tag,
                                                       .partitions = request->partitions,
                                                       .bytes = link->bytes});
        pairing_init(request);
        engine_update(request);
    }
    progress_leave_paced();
    return registered;
}

struct partix_request *request_create(const struct request_spec *spec, struct failure *failure)
{
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of memory"};
    struct partix_request *request = calloc(1, sizeof *request + (size_t)spec->partitions);
    if (!request)
        return NULL;
    describe(request, spec);

    /* The engine moves host memory only. A trigger stands between it and a payload on a device. */
    if (prequest_for_payload(request, failure) && enlist(request))
        return request;
    if (request->flag_state) {
        lock_take(&engine_lock);
        flags_destroy(request->flag_state);
        progress_leave();
    }
    free(request->link.received);
    free(request);
    return NULL;
}

static void release(struct partix_request *request)
{
    struct flag_state *state = flag_state_of(request);
    bool on_gpu = state && state->device;
    if (on_gpu)
        prequest_before_free(state);
    while (request_failed(request) && !request_done(request))
        progress_pause();
    lock_take(&engine_lock);
    request->freed = true;
    if (on_gpu)
        direct_recall(&state->direct);
    if (state) {
        flags_poll(state);
        active_add(state);
    }
    engine_update(request);
    progress_leave();
    if (on_gpu)
        direct_setup_after_free();
}

/* Acquires [active]. */
bool request_active(const struct partix_request *request)
{
    const struct flag_state *state = flag_state_of(request);
    return state ? flags_active(state)
                 : atomic_load_explicit(&request->active, memory_order_acquire);
}

/* The caller may stop at the error, so the peer is told now. */
static __attribute__((noinline, cold)) bool confirm_failure(struct partix_request *request,
                                                            struct flag_state *state)
{
    lock_take(&engine_lock);
    if (state)
        flags_poll(state);
    pairing_report(request);
    bool failed = !state || link_failed(&request->link);
    progress_leave();
    return failed;
}

bool request_failed(struct partix_request *request)
{
    struct flag_state *state = flag_state_of(request);
    if (!UNLIKELY(state ? flags_may_have_failed(state) : link_failed(&request->link)))
        return false;
    return confirm_failure(request, state);
}

static bool start(struct partix_request *request)
{
    if (request_active(request) || request_failed(request))
        return false;
    struct flag_state *state = flag_state_of(request);
    if (UNLIKELY(state))
        direct_setup_run();
    struct lock *guard = pair_enter(request);
    if (UNLIKELY(state)) {
        flags_start(state);
        active_add(state);
    } else {
        atomic_store_explicit(&request->active, true, memory_order_relaxed);
        pair_begin_round(request);
    }
    request_leave(guard);
    if (UNLIKELY(state) && flags_has_kernels(state))
        direct_setup_await();
    return true;
}

/* Records one mark, or takes it back. False if the partition was marked already. */
static bool stamp(struct partix_request *request, int partition, bool marked)
{
    struct flag_state *state = flag_state_of(request);
    if (state)
        return flags_set_mark(state, partition, marked);
    uint8_t value = (uint8_t)(request->link.round - !marked);
    if (request->stamps[partition] == value)
        return false;
    request->stamps[partition] = value;
    return true;
}

static enum mark_result mark(struct partix_request *request, struct range partitions,
                             const int *list, int *culprit)
{
    struct flag_state *state = flag_state_of(request);
    if (state ? !flags_in_round(state) : !request->active)
        return MARK_INACTIVE;
    if (request->no_peer || link_failed(&request->link))
        return MARK_DONE;
    for (int i = 0; i < partitions.count; i++) {
        *culprit = list ? list[i] : partitions.first + i;
        if (!stamp(request, *culprit, true)) {
            while (i-- > 0)
                stamp(request, list ? list[i] : partitions.first + i, false);
            return MARK_TWICE;
        }
    }
    for (int i = 0; i < (list ? partitions.count : 1); i++) {
        struct range run = list ? (struct range){list[i], 1} : partitions;
        while (list && i + 1 < partitions.count && list[i + 1] == run.first + run.count)
            run.count++, i++;
        if (UNLIKELY(request->link.track))
            track_step(request->link.track, EVENT_READY, request->link.round, run);
        if (state)
            flags_send(state, run);
        else
            pair_send(request, run);
    }
    return MARK_DONE;
}

enum mark_result request_mark(struct partix_request *request, struct range partitions,
                              const int *list, int *culprit)
{
    struct lock *guard = pair_enter(request);
    enum mark_result result = mark(request, partitions, list, culprit);
    request_leave(guard);
    return result;
}

/* A request without a guard is linked on a passive route or has no peer, and has no trigger. */
enum mark_result request_mark_one(struct partix_request *request, int partition)
{
    struct link *link = &request->link;
    struct range one = {partition, 1};
    /* Acquires [guard]. */
    if (!atomic_load_explicit(&request->guard, memory_order_acquire) && link->route &&
        atomic_load_explicit(&request->active, memory_order_relaxed) &&
        request->stamps[partition] != (uint8_t)link->round) {
        request->stamps[partition] = (uint8_t)link->round;
        link->route->send(link, one);
        return MARK_DONE;
    }
    struct lock *guard = pair_enter(request);
    /* This leaves the engine no new work, so the progress thread need not hear of it. */
    if (link->route == &network_route && !flag_state_of(request) &&
        request->stamps[partition] != (uint8_t)link->round && network_join_held(link, partition)) {
        request->stamps[partition] = (uint8_t)link->round;
        lock_drop(&engine_lock);
        return MARK_DONE;
    }
    int culprit;
    enum mark_result result = mark(request, one, NULL, &culprit);
    request_leave(guard);
    return result;
}

static bool has_arrived(struct partix_request *request, int partition)
{
    struct flag_state *state = flag_state_of(request);
    return state ? flags_arrived(state, partition) : pair_arrived(request, partition);
}

bool request_arrived(struct partix_request *request, int partition)
{
    struct flag_state *state = flag_state_of(request);
    if (state) {
        if (!flags_arrived(state, partition))
            progress_assist(state);
        return flags_arrived(state, partition) || request_failed(request);
    }
    struct lock *guard = request_enter_polling(request);
    bool arrived = link_failed(&request->link) || pair_arrived(request, partition) ||
                   pair_advance(request, true) || pair_arrived(request, partition);
    request_leave(guard);
    return arrived;
}

/* Goes on from the last partition that it reported, so arrivals in order cost one look each. */
static bool find_unreported(struct partix_request *request, int *partition)
{
    for (int looks = 0; looks < request->partitions; looks++) {
        int candidate = request->report_cursor;
        request->report_cursor = candidate + 1 < request->partitions ? candidate + 1 : 0;
        if (!request->stamps[candidate] && has_arrived(request, candidate)) {
            request->stamps[candidate] = true;
            request->reported++;
            *partition = candidate;
            return true;
        }
    }
    return false;
}

bool request_arrived_any(struct partix_request *request, int *partition)
{
    struct lock *guard = request_enter_polling(request);
    if (request->report_round != request->link.round) {
        request->report_round = request->link.round;
        request->report_cursor = request->reported = 0;
        memset(request->stamps, false, (size_t)request->partitions);
    }
    *partition = MPI_UNDEFINED;
    bool settled = link_failed(&request->link) || request->reported == request->partitions;
    if (!settled && !flag_state_of(request))
        pair_advance(request, true);
    settled = settled || find_unreported(request, partition);
    request_leave(guard);
    return settled;
}

bool request_can_prepare(const struct partix_request *request)
{
    const struct flag_state *state = flag_state_of(request);
    return request_active(request) || request->no_peer || (state && state->device);
}

void request_settle_routes(int count, struct partix_request *const requests[])
{
    direct_setup_settle(count, requests);
}

bool request_prepared(struct partix_request *request)
{
    struct lock *guard = request_enter_polling(request);
    struct flag_state *state = flag_state_of(request);
    bool prepared =
        link_failed(&request->link) || (state ? flags_prepared(state) : pair_prepare(request));
    request_leave(guard);
    return prepared;
}

bool request_done(struct partix_request *request)
{
    struct flag_state *state = flag_state_of(request);
    if (UNLIKELY(state)) {
        if (request_failed(request))
            return state->stopped; /* acquires [stopped] */
        if (flags_done(state))
            return true;
        progress_assist(state);
        return flags_done(state);
    }
    struct lock *guard = pair_enter(request);
    /* Polling UCX may take a system call, which a complete round can do without. */
    if (request->link.route != &network_route || !pair_advance(request, false))
        guard = request_poll(request, guard);
    bool done = link_failed(&request->link) ? pair_abort(request) : pair_advance(request, false);
    request_leave(guard);
    return done;
}

/* Releases [active]: the buffer, to a thread that finds the request inactive. */
static void finish(struct partix_request **handle)
{
    struct partix_request *request = *handle;
    struct flag_state *state = flag_state_of(request);
    if (UNLIKELY(state))
        flags_finish(state);
    else
        atomic_store_explicit(&request->active, false, memory_order_release);
}

static bool pending(struct partix_request *request)
{
    return request_active(request) || request_failed(request);
}

static int result(const char *call, struct partix_request *request, MPI_Status *status)
{
    const struct failure *failure = &request->link.failure;
    int code = UNLIKELY(request_failed(request))
                   ? error_code(failure->error_class, call, "%s", failure->cause)
                   : MPI_SUCCESS;
    if (status != MPI_STATUS_IGNORE) {
        *status = request->status;
        status->MPI_ERROR = code;
    }
    return code;
}

static bool all_marked(const struct partix_request *request)
{
    for (int partition = 0; partition < request->partitions; partition++) {
        if (request->stamps[partition] != (uint8_t)request->link.round)
            return false;
    }
    return true;
}

/* A number that grows while the round's bytes move. */
static uint64_t transfer_count(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    uint64_t count = request->link.network.moved + request->link.pieces;
    request_leave(guard);
    return count;
}

/* The program may know from an ordinary message that the peer has done its part. That message can
 * overtake the round's data, so one look would not be enough. */
static bool await_round(struct partix_request *request)
{
    uint64_t seen = 0, deadline = clock_ns() + FREE_GRACE_NS;
    while (!request_done(request)) {
        uint64_t now = clock_ns(), count = transfer_count(request);
        if (count != seen)
            deadline = now + FREE_GRACE_NS;
        else if (now > deadline)
            return request_done(request);
        seen = count;
        progress_pause();
    }
    return true;
}

/* Whether an active request can do without its Wait. A fully marked send always can: a freed
 * request lasts until its peer is freed too, and the engine or the receiver moves the rest. */
static bool may_skip_wait(struct partix_request *request)
{
    struct flag_state *state = flag_state_of(request);
    if (state && flags_stream_busy(state))
        return false;
    if (request->link.sends && !state)
        return request_done(request) || all_marked(request);
    return await_round(request);
}

static const char *free_pair(struct partix_request *request)
{
    if (!runtime_running())
        return NULL;
    if (request_active(request) && !request_failed(request)) {
        if (!may_skip_wait(request))
            return "the request is active, and its round is unfinished; complete it first";
        finish(&request);
    }
    release(request);
    return NULL;
}

const struct request_ops pair_ops = {.pending = pending,
                                     .done = request_done,
                                     .result = result,
                                     .finish = finish,
                                     .start = start,
                                     .free = free_pair};

const char *request_route_held(const struct partix_request *request)
{
    const struct flag_state *state = flag_state_of(request);
    if (state && flags_is_direct(state, request->link.round))
        return "gpu-direct";
    return request->link.route ? request->link.route->name : "none";
}

const char *request_route_name(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    const char *name = request_route_held(request);
    request_leave(guard);
    return name;
}
