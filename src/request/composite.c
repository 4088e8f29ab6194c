/* SPDX-License-Identifier: BSD-3-Clause */
/* The request operations of a composite request, and the task that runs its schedule. */
#include "request/composite.h"

#include "base/running.h"
#include "pair/pairing.h"
#include "progress/active.h"
#include "progress/engine.h"
#include "progress/thread.h"

#include <stdlib.h>

struct composite {
    struct partix_request base; /* what the handle points to */
    struct task task;
    struct schedule *schedule;
    atomic_bool scheduling; /* the task is in the active list */
    int count;
    struct partix_request *parts[];
};

static struct composite *composite_of(struct partix_request *request)
{
    return CONTAINER_OF(request, struct composite, base);
}

bool composite_arrived(struct partix_request *part, int partition)
{
    return rounds_of(part)->has_arrived(part, partition);
}

void composite_send(struct partix_request *part, int partition)
{
    const struct round_ops *rounds = rounds_of(part);
    if (pair_can_progress(part) && rounds->set_mark(part, partition, true))
        rounds->send(part, (struct range){partition, 1});
}

static void fail_all(struct composite *composite, const struct failure *failure)
{
    for (int i = 0; i < composite->count; i++) {
        struct link *link = &composite->parts[i]->link;
        link_fail(link, link->round - (link->round > 0), true, failure->error_class, "%s",
                  failure->cause);
        pairing_report(composite->parts[i]);
    }
}

static enum schedule_result advance(struct composite *composite)
{
    for (int i = 0; i < composite->count; i++) {
        struct partix_request *part = composite->parts[i];
        if (link_failed(&part->link)) {
            fail_all(composite, &part->link.failure);
            return SCHEDULE_FINISHED;
        }
        rounds_of(part)->poll(part);
    }
    return composite->schedule->advance(composite->schedule, composite->parts);
}

static bool poll_schedule(struct task *task)
{
    struct composite *composite = CONTAINER_OF(task, struct composite, task);
    enum schedule_result result = advance(composite);
    if (result == SCHEDULE_FINISHED) {
        active_remove(task);
        /* Releases [scheduled]. After this, another thread may free the request. */
        atomic_store_explicit(&composite->scheduling, false, memory_order_release);
    }
    return result != SCHEDULE_WAITING;
}

/* Always false, because a part that a kernel can wait for has a task of its own. */
static bool on_gpu(const struct task *task)
{
    (void)task;
    return false;
}

static struct partix_request *failed_part(struct composite *composite)
{
    for (int i = 0; i < composite->count; i++) {
        if (request_failed(composite->parts[i]))
            return composite->parts[i];
    }
    return NULL;
}

static bool pending(struct partix_request *request)
{
    return request_active(request) || failed_part(composite_of(request));
}

static bool start(struct partix_request *request)
{
    struct composite *composite = composite_of(request);
    if (pending(request))
        return false;
    for (int i = 0; i < composite->count; i++)
        rounds_of(composite->parts[i])->start(composite->parts[i]);
    lock_take(&engine_lock);
    atomic_store_explicit(&request->active, true, memory_order_relaxed);
    atomic_store_explicit(&composite->scheduling, true, memory_order_relaxed);
    composite->schedule->begin(composite->schedule);
    active_add(&composite->task);
    poll_schedule(&composite->task);
    progress_leave();
    return true;
}

static bool done(struct partix_request *request)
{
    struct composite *composite = composite_of(request);
    /* Acquires [scheduled]. */
    if (atomic_load_explicit(&composite->scheduling, memory_order_acquire)) {
        progress_assist(&composite->task);
        return false;
    }
    /* A part can also fail after the schedule has finished. */
    struct partix_request *failed = failed_part(composite);
    if (failed) {
        lock_take(&engine_lock);
        fail_all(composite, &failed->link.failure);
        progress_leave();
    }
    /* Every part is polled, since each may have copying to do. */
    bool all = true;
    for (int i = 0; i < composite->count; i++) {
        struct partix_request *part = composite->parts[i];
        all &= !request_active(part) || request_done(part);
    }
    return all && (failed || !failed_part(composite));
}

static int result(const char *call, struct partix_request *request, MPI_Status *status)
{
    struct partix_request *part = failed_part(composite_of(request));
    if (status != MPI_STATUS_IGNORE)
        status_set_empty(status);
    return part ? pair_ops.result(call, part, status) : MPI_SUCCESS;
}

static void finish(struct partix_request **handle)
{
    struct composite *composite = composite_of(*handle);
    for (int i = 0; i < composite->count; i++)
        pair_ops.finish(&composite->parts[i]);
    host_rounds_finish(*handle);
}

static const char *free_composite(struct partix_request *request)
{
    struct composite *composite = composite_of(request);
    if (runtime_running() && request_active(request))
        return "the request is active; complete it first";
    for (int i = 0; runtime_running() && i < composite->count; i++)
        pair_ops.free(composite->parts[i]);
    composite->schedule->destroy(composite->schedule);
    free(composite);
    return NULL;
}

struct partix_request *composite_create(struct schedule *schedule, int count,
                                        struct partix_request *const parts[])
{
    static const struct request_ops ops = {.pending = pending,
                                           .done = done,
                                           .result = result,
                                           .finish = finish,
                                           .start = start,
                                           .free = free_composite};
    static const struct task_ops task_ops = {poll_schedule, on_gpu};
    struct composite *composite =
        calloc(1, sizeof *composite + (size_t)count * sizeof(struct partix_request *));
    if (!composite)
        return NULL;
    request_set_kind(&composite->base, REQUEST_COMPOSITE, &ops);
    composite->base.comm = parts[0]->comm;
    composite->task = (struct task){.ops = &task_ops, .needs_thread = true};
    composite->schedule = schedule;
    composite->count = count;
    for (int i = 0; i < count; i++)
        composite->parts[i] = parts[i];
    return &composite->base;
}
