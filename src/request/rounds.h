/* SPDX-License-Identifier: BSD-3-Clause */
/* The implementations of pair/rounds.h, and what they share. */
#ifndef PARTIX_REQUEST_ROUNDS_H
#define PARTIX_REQUEST_ROUNDS_H

#include "base/util.h"
#include "pair/pair.h"

extern const struct round_ops host_rounds, flag_rounds;

/* Acquires [rounds]. */
static inline const struct round_ops *rounds_of(const struct partix_request *request)
{
    return atomic_load_explicit(&request->rounds, memory_order_acquire);
}

/* The members of host_rounds that are called in every round. */
bool host_rounds_active(const struct partix_request *request);
bool host_rounds_failed(struct partix_request *request);
bool host_rounds_pending(struct partix_request *request);
void host_rounds_start(struct partix_request *request);
bool host_rounds_arrived(struct partix_request *request, int partition);
bool host_rounds_done(struct partix_request *request);
void host_rounds_finish(struct partix_request *request);
bool host_rounds_in_round(struct partix_request *request);
bool host_rounds_set_mark(struct partix_request *request, int partition, bool marked);
void host_rounds_send(struct partix_request *request, struct range partitions);
bool host_rounds_has_arrived(struct partix_request *request, int partition);

/* Calls a member of the request's round_ops. Host rounds are called directly, so that the compiler
 * can inline them. */
#define ROUND_OP(request, op, ...)                                                                 \
    (UNLIKELY(rounds_of(request) != &host_rounds) ? rounds_of(request)->op(__VA_ARGS__)            \
                                                  : host_rounds_##op(__VA_ARGS__))

/* Waits for an active round for as long as its bytes keep moving, and returns whether it is done.
 * A program may know from an ordinary message that the peer has done its part, and free the
 * request. That message can overtake the round's data, so one test would not be enough. */
bool await_moving_round(struct partix_request *request);

#endif
