/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The thread is in one of three states.
 *
 *   Spinning, if it has a spare core and a flag array has been busy lately.
 *   Napping, while there are flags or held partitions to watch, or a caller is polling UCX. If it
 *     waited for UCX's events then, each message would wake it and cost the caller its core.
 *   Asleep on UCX's descriptor otherwise, which costs nothing.
 */
#include "progress/thread.h"

#include "base/clock.h"
#include "base/thread.h"
#include "base/util.h"
#include "gpu/worker.h"
#include "progress/active.h"
#include "progress/engine.h"
#include "progress/liveness.h"
#include "transport/transport.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SPIN_NS 5000000    /* without any event, while flags are watched */
#define LINGER_NS 200000   /* after the last round, so that the next Start need not wake it */
#define SHORTEST_NAP 10000 /* for a kernel's flags; naps grow with the quiet */
#define CALLER_NAP 1000000 /* when callers do the work */
#define HEARTBEAT_NS 10000
#define BACKLOG_MOST 4096 /* messages that wait for room on the way to their peers */
#define PACE_NS 100000
#define FOREVER UINT64_MAX

static pthread_t thread;
static int doorbell = -1;
static struct placement place;
static void (*after_poll)(void);
static atomic_bool stopping;

/* Under the engine's lock. */
static uint64_t nap_length; /* of the thread's present or coming wait; 0 while it is awake */
static uint64_t caller_polls, seen_additions;
static bool left_behind; /* a caller left pressing work since the thread's last turn */

/* There was pressing work within the last CALLER_NAP. While callers keep leaving some, short naps
 * cost them less than a ring each time. Written under the lock. */
static atomic_bool hurried;

/* When the thread was last seen spinning. Callers cannot tell otherwise that it lost its core. */
static _Alignas(CACHE_LINE) _Atomic uint64_t heartbeat;

/* The longest that the engine's present work lets the thread stay away. */
static uint64_t longest_nap(void)
{
    if (active_needs_thread())
        return place.spare ? 0 : SHORTEST_NAP;
    if (network_holding())
        return NETWORK_HOLD_NS;
    if (active_any() && place.spare)
        return 0;
    return active_any() || transport.in_flight ? CALLER_NAP : FOREVER;
}

/* Whether work would stand still for too long if its caller went away during a CALLER_NAP. */
static bool pressing(uint64_t longest)
{
    return longest < CALLER_NAP || transport.in_flight;
}

static void await_event(uint64_t nap, bool armed)
{
    struct pollfd events[] = {{doorbell, POLLIN, 0}, {transport.wakeup_fd, POLLIN, 0}};
    struct timespec limit = {0, (long)nap};
    ppoll(events, armed ? 2 : 1, nap == FOREVER ? NULL : &limit, NULL);
    eventfd_t rings;
    if (events[0].revents)
        eventfd_read(doorbell, &rings);
}

struct pace {
    uint64_t last_event, last_active, last_pressed, seen_polls, turns;
};

/* Polls once, under the lock. Returns how long to wait then, and whether for UCX's events too. */
static uint64_t take_turn(struct pace *pace, bool *armed)
{
    bool awoke = nap_length != 0;
    bool worked = engine_poll(awoke || network_in_use() || ++pace->turns % 64 == 0);
    gpu_worker_notify();
    after_poll();
    uint64_t now = clock_ns();
    liveness_poll(now);
    if (worked || active_additions() != seen_additions)
        pace->last_event = now;
    seen_additions = active_additions();
    if (active_any())
        pace->last_active = now;
    uint64_t quiet = now - pace->last_event;
    if (place.spare && quiet < SPIN_NS && now - pace->last_active < LINGER_NS) {
        if (now - atomic_load_explicit(&heartbeat, memory_order_relaxed) > HEARTBEAT_NS / 2)
            atomic_store_explicit(&heartbeat, now, memory_order_relaxed);
        return 0;
    }

    bool caller_polled = caller_polls != pace->seen_polls;
    pace->seen_polls = caller_polls;
    /* UCX signals only new events, so it is armed only after a poll that found none. This turn may
     * have left UCX out, or have posted a letter to this rank. */
    if (!caller_polled && (worked || transport_progress() || engine_handle_messages()))
        return 0;
    uint64_t nap = longest_nap();
    if (left_behind || pressing(nap))
        pace->last_pressed = now;
    left_behind = false;
    hurried = now - pace->last_pressed < CALLER_NAP;
    if (nap <= SHORTEST_NAP)
        nap = min_u64(network_holding() ? NETWORK_HOLD_NS : CALLER_NAP,
                      max_u64(SHORTEST_NAP, quiet / 256));
    if (caller_polled)
        return min_u64(nap, hurried ? NETWORK_HOLD_NS : CALLER_NAP);

    *armed = transport_arm();
    if (*armed)
        return transport.in_flight || transport.traits.unsignalled ? min_u64(nap, CALLER_NAP) : nap;
    if (transport_progress() || engine_handle_messages())
        return 0;
    return min_u64(min_u64(nap, CALLER_NAP), max_u64(SHORTEST_NAP, quiet / 16));
}

static void *run(void *unused)
{
    (void)unused;
    prctl(PR_SET_TIMERSLACK, 1000UL);
    struct pace pace = {0};
    for (unsigned refusals = 0; !stopping;) {
        if (!lock_try(&engine_lock)) {
            /* A caller has it. If that caller shares this core, it runs only when we sleep. */
            if (place.spare && ++refusals % 4096 != 0)
                cpu_relax();
            else
                await_event(place.spare || hurried ? NETWORK_HOLD_NS : CALLER_NAP, false);
            continue;
        }
        refusals = 0;
        bool armed = false;
        uint64_t nap = take_turn(&pace, &armed);
        struct link *pieces = copy_take_deferred();
        nap = pieces ? 0 : nap;
        nap_length = nap;
        lock_drop(&engine_lock);
        copy_run_deferred(pieces);
        if (nap)
            await_event(nap, armed);
    }
    return NULL;
}

const struct placement *progress_placement(void)
{
    return &place;
}

int progress_start(const struct placement *placement, void (*callback)(void))
{
    after_poll = callback;
    place = *placement;
    stopping = false;
    nap_length = 0;
    doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (doorbell < 0)
        return errno;
    int error = thread_start(&thread, "partix", run, &place.cpus);
    if (error) {
        close(doorbell);
        doorbell = -1;
    }
    return error;
}

void progress_stop(void)
{
    if (doorbell < 0)
        return;
    stopping = true;
    eventfd_write(doorbell, 1);
    pthread_join(thread, NULL);
    close(doorbell);
    doorbell = -1;
}

void progress_leave(void)
{
    engine_handle_messages();
    uint64_t allowed = longest_nap();
    /* Naps that have grown for a round which is still being watched are as they should be. */
    bool ring = nap_length > allowed && (allowed > SHORTEST_NAP || nap_length == FOREVER ||
                                         active_additions() != seen_additions);
    ring = ring || ((network_holding() || transport.in_flight) && nap_length > NETWORK_HOLD_NS);
    if (pressing(allowed)) {
        left_behind = true;
        /* A thread that was refused the lock naps longer than `nap_length` says. */
        if (!place.spare && !hurried) {
            hurried = true;
            ring = true;
        }
    }
    if (ring)
        nap_length = 1;
    bool copies = gpu_worker_claim();
    struct link *pieces = copy_take_deferred();
    lock_drop(&engine_lock);
    if (ring)
        eventfd_write(doorbell, 1);
    copy_run_deferred(pieces);
    if (copies)
        gpu_worker_run();
}

void progress_leave_paced(void)
{
    uint64_t until = transport.in_flight > BACKLOG_MOST ? clock_ns() + PACE_NS : 0;
    while (until && transport.in_flight > BACKLOG_MOST && clock_ns() < until) {
        progress_poll();
        progress_leave();
        sched_yield();
        lock_take(&engine_lock);
    }
    progress_leave();
}

void progress_poll(void)
{
    caller_polls++;
    engine_poll(true);
}

bool progress_spinning(void)
{
    return place.spare &&
           clock_ns() < atomic_load_explicit(&heartbeat, memory_order_relaxed) + HEARTBEAT_NS;
}

void progress_assist(struct task *own)
{
    if (progress_spinning())
        return;
    lock_take(&engine_lock);
    caller_polls++;
    engine_poll(network_in_use() || caller_polls % 16 == 0);
    if (active_many() && own->listed)
        own->ops->poll(own);
    progress_leave();
}

static __attribute__((noinline)) void give_way(void)
{
    uint64_t now = clock_ns();
    if (liveness_due(now)) {
        lock_take(&engine_lock);
        engine_poll(true);
        liveness_poll(now);
        progress_leave();
    }
    sched_yield();
}

void progress_pause(void)
{
    static FAST_THREAD_LOCAL unsigned polls;
    polls++;
    if (polls % (place.crowded ? 4 : 1024) == 0)
        give_way();
}
