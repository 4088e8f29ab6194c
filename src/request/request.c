/* SPDX-License-Identifier: BSD-3-Clause */
/* Start, completion, Pbuf_prepare and Request_free of a pair, for both host rounds and flag
 * rounds. */
#include "request/request.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/running.h"
#include "flags/state.h"
#include "request/guard.h"

/* How long Request_free waits for a round that makes no progress, in case its data is in flight. */
#define FREE_GRACE_NS 1000000000

inline bool pair_op_pending(struct partix_request *request)
{
    return ROUND_OP(request, pending, request);
}

bool pair_op_start(struct partix_request *request)
{
    if (pair_op_pending(request))
        return false;
    ROUND_OP(request, start, request);
    return true;
}

inline bool pair_op_done(struct partix_request *request)
{
    return request_done(request);
}

inline void pair_op_finish(struct partix_request **handle)
{
    ROUND_OP(*handle, finish, *handle);
}

int pair_op_result(const char *call, struct partix_request *request, MPI_Status *status)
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

/* A number that grows while the round's bytes move. */
static uint64_t transfer_count(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    uint64_t count = request->link.network.moved + request->link.pieces;
    request_leave(guard);
    return count;
}

bool await_moving_round(struct partix_request *request)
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

static const char *free_pair(struct partix_request *request)
{
    if (!runtime_running())
        return NULL;
    if (request_active(request) && !request_failed(request)) {
        if (!rounds_of(request)->can_skip_wait(request))
            return "the request is active, and its round is unfinished; complete it first";
        pair_op_finish(&request);
    }
    rounds_of(request)->release(request);
    return NULL;
}

const struct request_ops pair_ops = {.pending = pair_op_pending,
                                     .done = pair_op_done,
                                     .result = pair_op_result,
                                     .finish = pair_op_finish,
                                     .start = pair_op_start,
                                     .free = free_pair};

bool request_can_prepare(const struct partix_request *request)
{
    const struct flag_state *state = request->flag_state;
    return request_active(request) || request->no_peer || (state && state->device);
}

bool request_prepared(struct partix_request *request)
{
    struct lock *guard = request_enter_polling(request);
    bool prepared = link_failed(&request->link) || rounds_of(request)->prepared(request);
    request_leave(guard);
    return prepared;
}

const char *request_route_name(struct partix_request *request)
{
    struct lock *guard = pair_enter(request);
    const char *name = rounds_of(request)->route_name(request);
    request_leave(guard);
    return name;
}
