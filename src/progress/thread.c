/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The progress thread. It is in one of three states:
 *
 *   Spinning, if it has a spare core and a task has been busy lately.
 *   In timed sleeps, while there are tasks or held partitions to poll, or a caller is polling UCX.
 *     Beside such a caller it ignores UCX's events, or each message would wake it and take the
 *     caller's core.
 *   Blocked on UCX's descriptor otherwise, which costs nothing.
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

#define SPIN_NS 5000000         /* the longest spin without any event */
#define LINGER_NS 200000        /* spin after the last task, so the next Start needs no wake-up */
#define SHORTEST_SLEEP_NS 10000 /* for a kernel's flags; sleeps grow while nothing happens */
#define CALLER_SLEEP_NS 1000000 /* the sleep while callers do the polling */
#define HEARTBEAT_NS 10000      /* the age at which a heartbeat is stale */
#define BACKLOG_MOST 4096       /* messages in flight above which progress_leave_paced waits */
#define PACE_NS 100000          /* the longest such wait */
#define FOREVER UINT64_MAX

static pthread_t thread;
static int wake_fd = -1; /* an eventfd that wakes the thread */
static struct placement place;
static void (*after_poll)(void);
static atomic_bool stopping;

/* Under the engine's lock. */
static uint64_t sleep_length; /* ns of the present or coming sleep; 0 if awake, 1 if being woken */
static uint64_t caller_polls; /* polls of the engine by other threads */
static uint64_t seen_additions; /* active_additions() at the thread's last poll */
static bool urgent_work_left;   /* a caller has left urgent work since the thread's last poll */

/* There was urgent work within the last CALLER_SLEEP_NS. While callers keep leaving such work,
 * short sleeps cost them less than waking the thread each time. Written under the lock. */
static atomic_bool recently_urgent;

/* When the thread was last seen spinning. Callers have no other way to tell that it lost its
 * core. */
static _Alignas(CACHE_LINE) _Atomic uint64_t heartbeat;

/* The longest sleep, in ns, that the engine's present work allows. */
static uint64_t longest_sleep(void)
{
    if (active_needs_thread())
        return place.spare ? 0 : SHORTEST_SLEEP_NS;
    if (network_holding())
        return NETWORK_HOLD_NS;
    if (active_any() && place.spare)
        return 0;
    return active_any() || transport.in_flight ? CALLER_SLEEP_NS : FOREVER;
}

/* Whether there is work that cannot wait for CALLER_SLEEP_NS. `longest` is from longest_sleep. */
static bool is_urgent(uint64_t longest)
{
    return longest < CALLER_SLEEP_NS || transport.in_flight;
}

/* Sleeps for up to `sleep_ns`, until woken or, if `armed`, until UCX has an event. */
static void await_event(uint64_t sleep_ns, bool armed)
{
    struct pollfd events[] = {{wake_fd, POLLIN, 0}, {transport.wakeup_fd, POLLIN, 0}};
    struct timespec limit = {0, (long)sleep_ns};
    ppoll(events, armed ? 2 : 1, sleep_ns == FOREVER ? NULL : &limit, NULL);
    eventfd_t wakeups;
    if (events[0].revents)
        eventfd_read(wake_fd, &wakeups);
}

/* The history from which the thread chooses between spinning and sleeping. Times are in ns. */
struct pace {
    uint64_t last_event;  /* when a poll last found work or a new task */
    uint64_t last_active; /* when the active list was last not empty */
    uint64_t last_urgent; /* when there was last urgent work */
    uint64_t seen_polls;  /* `caller_polls` when last read */
    uint64_t turns;       /* counts polls while spinning, so that every 64th includes UCX */
};

/* Polls once, under the lock. Returns how long to sleep afterwards, and sets `armed` if UCX's
 * events are to end that sleep. */
static uint64_t poll_once(struct pace *pace, bool *armed)
{
    bool awoke = sleep_length != 0;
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
    /* UCX signals only new events, so it is armed only after a poll that found none. The poll above
     * may have skipped UCX, or have sent a control message to this rank. */
    if (!caller_polled && (worked || transport_progress() || engine_handle_messages()))
        return 0;
    uint64_t sleep_ns = longest_sleep();
    if (urgent_work_left || is_urgent(sleep_ns))
        pace->last_urgent = now;
    urgent_work_left = false;
    recently_urgent = now - pace->last_urgent < CALLER_SLEEP_NS;
    if (sleep_ns <= SHORTEST_SLEEP_NS)
        sleep_ns = min_u64(network_holding() ? NETWORK_HOLD_NS : CALLER_SLEEP_NS,
                           max_u64(SHORTEST_SLEEP_NS, quiet / 256));
    if (caller_polled)
        return min_u64(sleep_ns, recently_urgent ? NETWORK_HOLD_NS : CALLER_SLEEP_NS);

    *armed = transport_arm();
    if (*armed)
        return transport.in_flight || transport.traits.unsignalled
                   ? min_u64(sleep_ns, CALLER_SLEEP_NS)
                   : sleep_ns;
    if (transport_progress() || engine_handle_messages())
        return 0;
    return min_u64(min_u64(sleep_ns, CALLER_SLEEP_NS), max_u64(SHORTEST_SLEEP_NS, quiet / 16));
}

static void *run(void *unused)
{
    (void)unused;
    prctl(PR_SET_TIMERSLACK, 1000UL);
    struct pace pace = {0};
    for (unsigned failed_tries = 0; !stopping;) {
        if (!lock_try(&engine_lock)) {
            /* A caller holds the lock. If it shares this core, it runs only when we sleep. */
            if (place.spare && ++failed_tries % 4096 != 0)
                cpu_relax();
            else
                await_event(place.spare || recently_urgent ? NETWORK_HOLD_NS : CALLER_SLEEP_NS,
                            false);
            continue;
        }
        failed_tries = 0;
        bool armed = false;
        uint64_t sleep_ns = poll_once(&pace, &armed);
        struct link *pieces = copy_take_deferred();
        sleep_ns = pieces ? 0 : sleep_ns;
        sleep_length = sleep_ns;
        lock_drop(&engine_lock);
        copy_run_deferred(pieces);
        if (sleep_ns)
            await_event(sleep_ns, armed);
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
    sleep_length = 0;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return errno;
    int error = thread_start(&thread, "partix", run, &place.cpus);
    if (error) {
        close(wake_fd);
        wake_fd = -1;
    }
    return error;
}

void progress_stop(void)
{
    if (wake_fd < 0)
        return;
    stopping = true;
    eventfd_write(wake_fd, 1);
    pthread_join(thread, NULL);
    close(wake_fd);
    wake_fd = -1;
}

void progress_leave(void)
{
    engine_handle_messages();
    uint64_t allowed = longest_sleep();
    /* A sleep that has grown while the same tasks stayed quiet is no reason for a wake-up. */
    bool wake = sleep_length > allowed && (allowed > SHORTEST_SLEEP_NS || sleep_length == FOREVER ||
                                           active_additions() != seen_additions);
    wake = wake || ((network_holding() || transport.in_flight) && sleep_length > NETWORK_HOLD_NS);
    if (is_urgent(allowed)) {
        urgent_work_left = true;
        /* If the thread failed to get the lock, it sleeps longer than `sleep_length` says. */
        if (!place.spare && !recently_urgent) {
            recently_urgent = true;
            wake = true;
        }
    }
    if (wake)
        sleep_length = 1;
    bool copies = gpu_worker_claim();
    struct link *pieces = copy_take_deferred();
    lock_drop(&engine_lock);
    if (wake)
        eventfd_write(wake_fd, 1);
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

static __attribute__((noinline)) void yield_cpu(void)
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
        yield_cpu();
}
