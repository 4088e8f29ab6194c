/* SPDX-License-Identifier: BSD-3-Clause */
/* Rounds of a request, as the host drives them. Arguments are valid; state is checked here. */
#ifndef PARTIX_REQUEST_REQUEST_H
#define PARTIX_REQUEST_REQUEST_H

#include "request/rounds.h"

struct request_spec {
    bool sends;
    char *buffer;
    struct partix_layout *layout; /* the request takes it over */
    int partitions;
    struct comm *comm; /* and this reference */
    int rank, world_rank, tag;
    int context; /* see struct match_key */
    enum route_kind preferred;
};

/* On failure, returns NULL and fills in `failure`. */
struct partix_request *request_create(const struct request_spec *spec, struct failure *failure);

extern const struct request_ops pair_ops;

/* Calls an operation of the request's kind. A pair's is called directly, and so can be inlined. */
#define REQUEST_OP(request, op, ...)                                                               \
    (UNLIKELY((request)->kind != REQUEST_PAIR) ? (request)->ops->op(__VA_ARGS__)                   \
                                               : pair_ops.op(__VA_ARGS__))

/* Begins a new request of any kind. */
static inline void request_set_kind(struct partix_request *request, enum request_kind kind,
                                    const struct request_ops *ops)
{
    request->kind = kind;
    request->ops = ops;
    atomic_init(&request->rounds, &host_rounds);
}

/* For any kind. All that follows is for pairs. */
static inline bool request_active(const struct partix_request *request)
{
    return ROUND_OP(request, active, request);
}

static inline bool request_failed(struct partix_request *request)
{
    return ROUND_OP(request, failed, request);
}

enum mark_result { MARK_DONE, MARK_INACTIVE, MARK_TWICE };

/* Marks `partitions`, or with a list, `list[0]` to `list[partitions.count - 1]`: all or none. On
 * MARK_TWICE, `culprit` is the partition. */
enum mark_result request_mark(struct partix_request *request, struct range partitions,
                              const int *list, int *culprit);
enum mark_result request_mark_one(struct partix_request *request, int partition);

/* The commonest marks need no lock and no call: a short partition that comes in order on the staged
 * route, and any on the copy routes that need not be announced. An unmarked partition shows that
 * the round is active. Both return false for all else. Acquires [guard]. */
static inline bool request_mark_staged(struct partix_request *request, int partition)
{
    struct link *link = &request->link;
    if (atomic_load_explicit(&request->guard, memory_order_acquire) ||
        link->route != &staged_route || partition != link->staged.next ||
        partition >= link->staged.quick_end || request->stamps[partition] == link->staged.stamp)
        return false;
    request->stamps[partition] = link->staged.stamp;
    staged_send_quick(&link->staged, partition);
    return true;
}

/* Acquires [guard]. */
static inline bool request_mark_logged(struct partix_request *request, int partition)
{
    struct link *link = &request->link;
    if (atomic_load_explicit(&request->guard, memory_order_acquire) || !link->reaches_peer ||
        link->copy.logged + link->send_unit >= link->copy.due ||
        (unsigned)partition >= (unsigned)request->partitions ||
        request->stamps[partition] == (uint8_t)link->round)
        return false;
    request->stamps[partition] = (uint8_t)link->round;
    copy_log(&link->copy, partition, link->send_unit);
    return true;
}

/* These make progress on an active request, and return true when the caller can stop waiting, which
 * includes after a failure. */
bool request_arrived_any(struct partix_request *request, int *partition);
bool request_prepared(struct partix_request *request);

static inline bool request_arrived(struct partix_request *request, int partition)
{
    return ROUND_OP(request, arrived, request, partition);
}

static inline bool request_done(struct partix_request *request)
{
    return ROUND_OP(request, done, request);
}

/* Pbuf_prepare takes an active request, or any that involves a GPU or has no peer. */
bool request_can_prepare(const struct partix_request *request);

const char *request_route_name(struct partix_request *request);

#endif
