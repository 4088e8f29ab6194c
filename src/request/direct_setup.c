/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the direct path's set-up and tear-down steps at times when they cannot deadlock. */
#include "request/direct_setup.h"

#include "base/clock.h"
#include "comm/mpi_progress.h"
#include "gpu/imports.h"
#include "gpu/worker.h"
#include "pair/pairing.h"
#include "progress/active.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/prequest.h"

#include <stdlib.h>

#define PEER_WAIT_NS 2000000000 /* limit for a peer's steps, which it may be unable to run */
#define IDLE_WAIT_NS 200000000  /* limit for running kernels, which may wait for this pair */

static bool running; /* a thread is running steps; under the engine's lock */

static bool kernels_may_wait(void)
{
    return active_on_gpu() || device_has_waiters();
}

/* Closes queued imports in order, and answers the peers that wait for them. Stops at the first
 * import on a GPU other than `gpu`, unless `gpu` is NULL. Drops the engine's lock meanwhile. */
static void close_all(const struct gpu *gpu)
{
    for (struct direct_close_step *closure; (closure = STAILQ_FIRST(&direct_close_steps));) {
        if (gpu && closure->imports && closure->imports->gpu != gpu)
            return;
        STAILQ_REMOVE_HEAD(&direct_close_steps, entry);
        lock_drop(&engine_lock);
        if (closure->imports)
            imports_close(closure->imports);
        lock_take(&engine_lock);
        if (closure->waiting_rank >= 0)
            direct_answer(closure->waiting_rank);
        free(closure->imports);
        free(closure);
    }
}

/* Builds this side's view or, if that exists, opens the peer's memory. Drops the engine's lock
 * meanwhile. Returns false if the step must wait because another thread is creating a Prequest. */
static bool take_step(struct direct *direct)
{
    struct text refusal = {0};
    struct imports *imports = NULL;
    bool opens = direct->ours != NULL, taken = true;
    direct->busy = true;
    lock_drop(&engine_lock);
    if (!opens) {
        taken = prequest_add_view(CONTAINER_OF(direct, struct flag_state, direct), &refusal);
    } else if (!(imports = malloc(sizeof *imports))) {
        text_add(&refusal, "out of memory");
    } else if (!imports_open(imports, direct->device, direct->theirs, &refusal)) {
        free(imports);
        imports = NULL;
    }
    lock_take(&engine_lock);
    direct_end_step(direct, imports, &refusal);
    return taken;
}

static struct direct *next_listed(const struct gpu *gpu)
{
    struct direct *direct = LIST_FIRST(&direct_listed);
    while (direct && gpu && direct->device->gpu != gpu)
        direct = LIST_NEXT(direct, entry);
    return direct;
}

/* Runs the steps of one GPU, or of all if `gpu` is NULL. Closing comes first, since the peer may
 * have a new buffer at the address of one that is still open here. */
static void take_steps(const struct gpu *gpu)
{
    if (running)
        return;
    running = true;
    close_all(gpu);
    for (struct direct *direct; (direct = next_listed(gpu)) && take_step(direct);)
        continue;
    direct_has_steps = !LIST_EMPTY(&direct_listed) || !STAILQ_EMPTY(&direct_close_steps);
    running = false;
}

void direct_setup_run(void)
{
    if (!atomic_load_explicit(&direct_has_steps, memory_order_relaxed))
        return;
    lock_take(&engine_lock);
    if (!kernels_may_wait())
        take_steps(NULL);
    progress_leave();
}

void direct_setup_await(void)
{
    for (bool waits = direct_has_steps; waits;) {
        lock_take(&engine_lock);
        waits = running;
        lock_drop(&engine_lock);
        if (waits)
            sched_yield();
    }
}

/* Runs on the GPU worker. */
static void close_in_background(void)
{
    lock_take(&engine_lock);
    if (!running && !kernels_may_wait()) {
        running = true;
        close_all(NULL);
        running = false;
    }
    progress_leave();
}

void direct_setup_delegate(void)
{
    if (STAILQ_EMPTY(&direct_close_steps) || running)
        return;
    const struct direct_close_step *closure = STAILQ_FIRST(&direct_close_steps);
    while (closure && closure->waiting_rank < 0)
        closure = STAILQ_NEXT(closure, entry);
    if (closure && !kernels_may_wait())
        gpu_worker_call(close_in_background);
}

/* Drops the engine's lock for a moment, then takes it again and polls the engine. */
static void yield_and_poll(void)
{
    progress_leave();
    progress_pause();
    mpi_progress_nonblocking();
    lock_take(&engine_lock);
    progress_poll();
}

/* Runs steps even if requests are active, provided that the GPU finishes all its work first: no
 * kernel is waiting then. Returns false if the GPU is not found idle within IDLE_WAIT_NS. */
static bool take_steps_when_idle(struct gpu *gpu)
{
    if (!kernels_may_wait()) {
        take_steps(NULL);
        return true;
    }
    progress_leave();
    int error = gpu_calls.await_idle(gpu, IDLE_WAIT_NS);
    lock_take(&engine_lock);
    if (!error)
        take_steps(gpu);
    return !error;
}

/* Whether Pbuf_prepare should still wait for the pair to choose between relay and direct path. */
static bool is_settling(const struct flag_state *state)
{
    return state && state->staged && !state->direct.settling_failed &&
           !direct_is_settled(&state->direct);
}

/* What one pass over the requests of a Pbuf_prepare has found. */
struct settling {
    bool unsettled;  /* some request is still settling */
    bool unlimited;  /* no deadline: an active send must await its receiver's Start anyway */
    struct gpu *gpu; /* a GPU with a pending step, or NULL */
};

static void move_if_open(struct link *link, void *unused)
{
    (void)unused;
    struct flag_state *state = CONTAINER_OF(link, struct partix_request, link)->flag_state;
    if (state)
        flags_consider_direct(state);
}

static struct settling advance_settling(int count, struct partix_request *const requests[])
{
    struct settling settling = {0};
    for (int i = 0; i < count; i++) {
        struct flag_state *state = requests[i]->flag_state;
        const struct link *link = &requests[i]->link;
        if (!is_settling(state))
            continue;
        pairing_offer(requests[i]);
        settling.unsettled = true;
        settling.unlimited |= link->sends && link->round && !link->route;
    }
    /* The peer may be preparing another of its requests first, and waiting for our side of that. */
    if (settling.unsettled)
        link_each(move_if_open, NULL);
    if (!running && !LIST_EMPTY(&direct_listed))
        settling.gpu = LIST_FIRST(&direct_listed)->device->gpu;
    return settling;
}

/* Whether a request that never started has an unmatched offer. An offer counts as a Start for
 * matching, so Pbuf_prepare must retract it before returning. */
static bool has_idle_offer(const struct partix_request *request)
{
    return request->offered && request->link.round == 0 && !request->link.peer_id;
}

void direct_setup_settle(int count, struct partix_request *const requests[])
{
    bool any = false;
    for (int i = 0; i < count; i++)
        any = any || (requests[i]->flag_state && requests[i]->flag_state->staged);
    if (!any)
        return;
    lock_take(&engine_lock);
    static uint64_t limit = PEER_WAIT_NS; /* shortened after the first timeout */
    uint64_t deadline = clock_ns() + limit;
    for (struct settling now; (now = advance_settling(count, requests)).unsettled;
         yield_and_poll()) {
        if (now.gpu && !take_steps_when_idle(now.gpu))
            break;
        if (now.gpu || now.unlimited)
            deadline = clock_ns() + limit;
        if (clock_ns() > deadline) {
            limit = PEER_WAIT_NS / 10;
            break;
        }
    }
    /* Timeouts are remembered, or a program that prepares every round would wait each time. */
    for (int i = 0; i < count; i++) {
        if (is_settling(requests[i]->flag_state))
            requests[i]->flag_state->direct.settling_failed = true;
        if (has_idle_offer(requests[i]))
            pairing_retract(requests[i]);
        while (has_idle_offer(requests[i]))
            yield_and_poll();
    }
    progress_leave();
}

void direct_setup_after_free(void)
{
    static bool gave_up; /* the wait for the recalls now unanswered has timed out */
    lock_take(&engine_lock);
    uint64_t deadline = clock_ns() + PEER_WAIT_NS;
    bool quiet;
    while ((quiet = !kernels_may_wait())) {
        take_steps(NULL);
        gave_up = direct_awaits_peers() && (gave_up || clock_ns() > deadline);
        if (!direct_awaits_peers() || gave_up)
            break;
        yield_and_poll();
    }
    progress_leave();
    if (quiet)
        gpu_calls.trim();
}
