/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's operations on a request. The API layer has checked the arguments; the request's state
 * is checked here. */
#ifndef PARTIX_REQUEST_REQUEST_H
#define PARTIX_REQUEST_REQUEST_H

#include "request/rounds.h"

/* The arguments of Psend_init or Precv_init. */
struct request_spec {
    bool sends;
    char *buffer;
    struct partix_layout *layout; /* the request takes ownership */
    int partitions;
    struct comm *comm;         /* the request takes over this reference */
    int rank, world_rank, tag; /* the peer's rank in `comm` and in MPI_COMM_WORLD */
    int context;               /* see struct match_key */
    enum route_kind preferred; /* the route that the user asked for */
};

/* On failure, returns NULL and fills in `failure`. */
struct partix_request *request_create(const struct request_spec *spec, struct failure *failure);

extern const struct request_ops pair_ops;

/* The members of pair_ops that are called in every round. */
bool pair_op_pending(struct partix_request *request);
bool pair_op_start(struct partix_request *request);
bool pair_op_done(struct partix_request *request);
int pair_op_result(const char *call, struct partix_request *request, MPI_Status *status);
void pair_op_finish(struct partix_request **handle);

/* Calls an operation of the request's kind. A pair's is called directly, and so can be inlined. */
#define REQUEST_OP(request, op, ...)                                                               \
    (UNLIKELY((request)->kind != REQUEST_PAIR) ? (request)->ops->op(__VA_ARGS__)                   \
                                               : pair_op_##op(__VA_ARGS__))

/* Initialises the kind and the operation tables of a new request. */
static inline void request_set_kind(struct partix_request *request, enum request_kind kind,
                                    const struct request_ops *ops)
{
    request->kind = kind;
    request->ops = ops;
    atomic_init(&request->rounds, &host_rounds);
}

/* This works for any kind of request. All functions after it are for pairs only. */
static inline bool request_active(const struct partix_request *request)
{
    return ROUND_OP(request, active, request);
}

static inline bool request_failed(struct partix_request *request)
{
    return ROUND_OP(request, failed, request);
}

enum mark_result { MARK_DONE, MARK_INACTIVE, MARK_TWICE };

/* Marks the range `partitions` or, if `list` is not NULL, `list[0]` to `list[partitions.count -
 * 1]`. Either all are marked or none. On MARK_TWICE, `culprit` is the partition that was marked
 * before. */
enum mark_result request_mark(struct partix_request *request, struct range partitions,
                              const int *list, int *culprit);
enum mark_result request_mark_one(struct partix_request *request, int partition);

/* Fast path of Pready, with no lock and no call, for a short partition that comes in order on the
 * staged route. Returns false, having done nothing, in any other case. An unmarked partition
 * implies that the round is active, so that needs no check. Acquires [guard]. */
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

/* The same fast path for the single-copy and mapped routes, for a mark that is only logged and need
 * not be announced to the peer yet. Acquires [guard]. */
static inline bool request_mark_logged(struct partix_request *request, int partition)
{
    struct link *link = &request->link;
    if (atomic_load_explicit(&request->guard, memory_order_acquire) || !link->uses_copy ||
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

/* Pbuf_prepare accepts a request that is active, involves a GPU, or has no peer. */
bool request_can_prepare(const struct partix_request *request);

const char *request_route_name(struct partix_request *request);

#endif
