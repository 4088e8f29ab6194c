/* SPDX-License-Identifier: BSD-3-Clause */
/* Pready and Parrived_any on a pair, for both host rounds and flag rounds. */
#include "pair/pairing.h"
#include "request/guard.h"
#include "request/request.h"

#include <string.h>

/* request_mark, under the guard. All marks are recorded before any partition is sent, so that a
 * duplicate can undo them. Consecutive entries of a list are sent as one range. */
static enum mark_result mark(struct partix_request *request, struct range partitions,
                             const int *list, int *culprit)
{
    if (!ROUND_OP(request, in_round, request))
        return MARK_INACTIVE;
    if (!pair_can_progress(request))
        return MARK_DONE;
    for (int i = 0; i < partitions.count; i++) {
        *culprit = list ? list[i] : partitions.first + i;
        if (!ROUND_OP(request, set_mark, request, *culprit, true)) {
            while (i-- > 0)
                rounds_of(request)->set_mark(request, list ? list[i] : partitions.first + i, false);
            return MARK_TWICE;
        }
    }
    for (int i = 0; i < (list ? partitions.count : 1); i++) {
        struct range run = list ? (struct range){list[i], 1} : partitions;
        while (list && i + 1 < partitions.count && list[i + 1] == run.first + run.count)
            run.count++, i++;
        if (UNLIKELY(request->link.track))
            track_step(request->link.track, EVENT_READY, request->link.round, run);
        ROUND_OP(request, send, request, run);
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

/* The first case takes no lock. A request without a guard has host rounds, and either is linked on
 * a passive route or has no peer. */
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
    /* Extending a range that the network route is holding back gives the engine no new work, so the
     * lock is dropped without progress_leave. */
    if (link->route == &network_route && rounds_of(request) == &host_rounds &&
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

/* Finds an arrived partition that Parrived_any has not reported in this round. The search resumes
 * after the last one reported, so arrivals in order cost one check each. */
static bool find_unreported(struct partix_request *request, int *partition)
{
    for (int looks = 0; looks < request->partitions; looks++) {
        int candidate = request->report_cursor;
        request->report_cursor = candidate + 1 < request->partitions ? candidate + 1 : 0;
        if (!request->stamps[candidate] && ROUND_OP(request, has_arrived, request, candidate)) {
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
    if (!settled)
        rounds_of(request)->poll(request);
    settled = settled || find_unreported(request, partition);
    request_leave(guard);
    return settled;
}
