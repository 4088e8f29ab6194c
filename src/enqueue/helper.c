/* SPDX-License-Identifier: BSD-3-Clause */
/* The helper thread: reads the streams' commands, starts and tests their messages in MPI, and
 * destroys messages that are no longer referenced. */
#include "enqueue/helper.h"

#include "base/clock.h"
#include "base/thread.h"
#include "base/util.h"
#include "progress/thread.h"
#include "request/direct_setup.h"

#include <sys/prctl.h>

/* A store by a GPU cannot wake a thread, so the helper thread polls. Between polls it sleeps for
 * its idle time divided by SLEEP_DIVISOR, within these limits. */
enum {
    SPIN_NS = 1000000, /* idle time before the first sleep, if there is a spare core */
    SLEEP_DIVISOR = 16,
    MIN_SLEEP_NS = 10000,
    TRANSFER_SLEEP_NS = 100000, /* the longest sleep while MPI needs polling */
    MAX_SLEEP_NS = 1000000,
    FAULT_CHECK_NS = 200000000 /* how often a wait asks whether the GPU has failed */
};

SLIST_HEAD(dropped_messages, message);

/* `mutex` protects this group, and is never held across a call to MPI or CUDA. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wakeup = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, message) messages;
static struct dropped_messages dropped; /* messages whose last reference has just gone */
static long holds[HOLDERS];             /* references of each kind, over all messages */
static bool running;
static bool needs_signal; /* the thread is in a sleep that is long enough to interrupt */
static bool woken;        /* wake_thread was called since the current pass began */
static pthread_t thread;

/* A thread holds `poll_mutex` while it does the helper's work, and takes it before `mutex`. It
 * protects `in_flight`, the messages with a run in progress. */
static pthread_mutex_t poll_mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, message) in_flight = TAILQ_HEAD_INITIALIZER(in_flight);

static void wake_thread(void)
{
    woken = true;
    if (needs_signal)
        pthread_cond_signal(&wakeup);
    needs_signal = false;
}

void helper_hold(struct message *message, enum holder holder)
{
    pthread_mutex_lock(&mutex);
    message->holders++;
    holds[holder]++;
    if (holder != HELD_BY_HANDLE) {
        device_count_waiters(1);
        wake_thread();
    }
    pthread_mutex_unlock(&mutex);
    direct_setup_await();
}

void helper_drop(struct message *message, enum holder holder)
{
    pthread_mutex_lock(&mutex);
    holds[holder]--;
    if (holder != HELD_BY_HANDLE)
        device_count_waiters(-1);
    if (--message->holders == 0) {
        SLIST_INSERT_HEAD(&dropped, message, dropped);
        wake_thread();
    }
    pthread_mutex_unlock(&mutex);
}

/* Destroys an unreferenced message once its runs are over. A graph can be destroyed before its last
 * command has been read, so the count of runs that its kernels started is checked too. */
static void destroy_if_done(struct message *message)
{
    if (!message->unreferenced || message->runs < message->due ||
        (!message->commands->closed && message->due < partix_load(&message->record->started)))
        return;
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(message, all);
    pthread_mutex_unlock(&mutex);
    message_destroy(message);
}

static bool destroy_dropped(void)
{
    pthread_mutex_lock(&mutex);
    struct message *message = SLIST_FIRST(&dropped);
    SLIST_INIT(&dropped);
    pthread_mutex_unlock(&mutex);
    bool any = message != NULL;
    for (struct message *next; message; message = next) {
        next = SLIST_NEXT(message, dropped);
        message->unreferenced = true;
        destroy_if_done(message);
    }
    return any;
}

static void handle_command(struct completion_record *record, enum command_kind kind)
{
    struct message *message = record->message;
    if (kind == COMMAND_STATUS) {
        message_write_status(message);
        return;
    }
    if (kind == COMMAND_START && message->due++ == message->runs) {
        message_start(message);
        TAILQ_INSERT_TAIL(&in_flight, message, flight);
    }
    if (!message->in_graph)
        helper_drop(message, HELD_BY_STREAM);
}

/* Tests the messages one at a time, so that an error goes to the right communicator's handler. */
static bool test_in_flight(void)
{
    bool any = false;
    for (struct message *message = TAILQ_FIRST(&in_flight), *next; message; message = next) {
        next = TAILQ_NEXT(message, flight);
        if (!message_test(message))
            continue;
        any = true;
        if (message->runs < message->due) {
            message_start(message);
        } else {
            TAILQ_REMOVE(&in_flight, message, flight);
            destroy_if_done(message);
        }
    }
    return any;
}

/* One pass of the helper's work, under `poll_mutex`. Returns whether anything happened. */
static bool poll_once(void)
{
    bool worked = command_queues_read(handle_command);
    worked |= test_in_flight();
    return destroy_dropped() || worked;
}

/* The caller holds `mutex`. `idle` is the time in nanoseconds since the last event. `busy` says
 * that commands may still come or runs are in progress, and `transfers` says the latter. */
static void wait_for_work(uint64_t idle, bool busy, bool transfers)
{
    uint64_t sleep_ns = max_u64(MIN_SLEEP_NS, idle / SLEEP_DIVISOR);
    sleep_ns = min_u64(sleep_ns, transfers ? TRANSFER_SLEEP_NS : MAX_SLEEP_NS);
    needs_signal = !busy || sleep_ns > MIN_SLEEP_NS;
    if (!busy) {
        pthread_cond_wait(&wakeup, &mutex);
    } else if (idle < SPIN_NS && progress_placement()->spare) {
        pthread_mutex_unlock(&mutex);
        sched_yield();
        pthread_mutex_lock(&mutex);
    } else {
        uint64_t end = clock_ns() + sleep_ns;
        struct timespec until = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
        pthread_cond_clockwait(&wakeup, &mutex, CLOCK_MONOTONIC, &until);
    }
    needs_signal = false;
}

static void *run(void *unused)
{
    prctl(PR_SET_TIMERSLACK, 1000UL);
    gpu_calls.ignore_captures(); /* a CUDA-aware MPI calls the driver on any thread that polls it */
    uint64_t last_event = 0;
    pthread_mutex_lock(&mutex);
    while (running) {
        /* Read before the pass: if no stream or graph holds a message now, the pass sees every
         * command. */
        bool held = holds[HELD_BY_STREAM] || holds[HELD_BY_GRAPH];
        woken = false;
        pthread_mutex_unlock(&mutex);

        bool worked = false, transfers = true;
        if (pthread_mutex_trylock(&poll_mutex) == 0) {
            worked = poll_once();
            transfers = !TAILQ_EMPTY(&in_flight);
            pthread_mutex_unlock(&poll_mutex);
        }

        pthread_mutex_lock(&mutex);
        if (worked || woken)
            last_event = clock_ns();
        else
            wait_for_work(clock_ns() - last_event, held || transfers, transfers);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

int helper_register(struct message *message)
{
    pthread_mutex_lock(&mutex);
    int error =
        running ? 0 : thread_start(&thread, "partix-enqueue", run, &progress_placement()->cpus);
    running = !error;
    if (running)
        LIST_INSERT_HEAD(&messages, message, all);
    pthread_mutex_unlock(&mutex);
    if (!error)
        helper_hold(message, HELD_BY_HANDLE);
    return error;
}

/* Whether a wait has gone on for long enough to ask if the GPU is still alive. */
static bool time_to_check(uint64_t *last)
{
    uint64_t now = clock_ns();
    bool due = now - *last >= FAULT_CHECK_NS;
    *last = due ? now : *last;
    return due;
}

/* Acquires [enqueue-answer]. */
static bool has_run(const struct message *message)
{
    return partix_acquire(&message->record->completed) != 0;
}

bool helper_poll(struct message *message)
{
    if (message->fault || has_run(message))
        return true;
    bool worked = false;
    if (pthread_mutex_trylock(&poll_mutex) == 0) {
        worked = poll_once();
        pthread_mutex_unlock(&poll_mutex);
    }
    if (has_run(message))
        return true;
    if (!worked)
        sched_yield();
    if (!message->fault_checked)
        message->fault_checked = clock_ns();
    else if (time_to_check(&message->fault_checked))
        message->fault = gpu_calls.fault(message->commands->gpu);
    return message->fault != 0;
}

static bool streams_pending(void)
{
    pthread_mutex_lock(&mutex);
    bool pending = holds[HELD_BY_STREAM] > 0;
    pthread_mutex_unlock(&mutex);
    return pending;
}

/* Waits until no stream holds a message, or a GPU fails. The helper thread keeps running meanwhile,
 * because the fault check in CUDA may block. */
static void await_streams(void)
{
    for (uint64_t checked = clock_ns(); streams_pending();) {
        nanosleep(&(struct timespec){0, TRANSFER_SLEEP_NS}, NULL);
        if (time_to_check(&checked) && command_queues_fault())
            return;
    }
}

/* Completes the sends in progress, since their receivers need them. Cancels the receives, since
 * nothing will wait for them. Starts no further runs once the rings are closed. */
static void finish_in_flight(void)
{
    struct message *message;
    while (poll_once())
        continue;
    command_queues_close();
    TAILQ_FOREACH (message, &in_flight, flight) {
        message->due = message->runs + 1;
        if (!message->sends)
            message_cancel(message);
    }
    while (poll_once() || !TAILQ_EMPTY(&in_flight))
        sched_yield();
}

void enqueue_stop(void)
{
    if (!running)
        return;
    await_streams();
    pthread_mutex_lock(&mutex);
    running = false;
    wake_thread();
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);

    pthread_mutex_lock(&poll_mutex);
    finish_in_flight();
    struct message *message;
    LIST_FOREACH (message, &messages, all)
        message_close(message);
    pthread_mutex_unlock(&poll_mutex);
}
