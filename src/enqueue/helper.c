/* SPDX-License-Identifier: BSD-3-Clause */
#include "enqueue/helper.h"

#include "base/clock.h"
#include "base/thread.h"
#include "base/util.h"
#include "progress/thread.h"
#include "request/direct_setup.h"

#include <sys/prctl.h>

/* A store by a GPU wakes nobody, so the thread naps for a share of the time that it has been idle.
 * In nanoseconds. */
enum {
    SPIN = 1000000, /* with a spare core */
    NAP_SHARE = 16,
    SHORTEST_NAP = 10000,
    TRANSFER_NAP = 100000, /* the longest while MPI needs polling */
    LONGEST_NAP = 1000000,
    FAULT_CHECK = 200000000
};

SLIST_HEAD(dropped_messages, message);

/* Under `mutex`, which is never held across a call to MPI or CUDA. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, message) messages;
static struct dropped_messages dropped;
static long holds[HOLDERS];
static bool running, drowsy, roused;
static pthread_t thread;

/* Under `turn_mutex`, which whoever does the helper's work takes first. */
static pthread_mutex_t turn_mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, message) flights = TAILQ_HEAD_INITIALIZER(flights);

static void rouse(void)
{
    roused = true;
    if (drowsy)
        pthread_cond_signal(&bell);
    drowsy = false;
}

void helper_hold(struct message *message, enum holder holder)
{
    pthread_mutex_lock(&mutex);
    message->holders++;
    holds[holder]++;
    if (holder != HELD_BY_HANDLE) {
        device_count_waiters(1);
        rouse();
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
        rouse();
    }
    pthread_mutex_unlock(&mutex);
}

/* A graph can be gone before its last notice has been read. */
static void destroy_if_done(struct message *message)
{
    if (!message->orphan || message->runs < message->due ||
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
        message->orphan = true;
        destroy_if_done(message);
    }
    return any;
}

static void handle(struct completion_record *record, enum command_kind kind)
{
    struct message *message = record->message;
    if (kind == COMMAND_ASK) {
        message_answer(message);
        return;
    }
    if (kind == COMMAND_START && message->due++ == message->runs) {
        message_start(message);
        TAILQ_INSERT_TAIL(&flights, message, flight);
    }
    if (!message->replays)
        helper_drop(message, HELD_BY_STREAM);
}

/* One at a time, so that an error goes to the handler of its own communicator. */
static bool test_flights(void)
{
    bool any = false;
    for (struct message *message = TAILQ_FIRST(&flights), *next; message; message = next) {
        next = TAILQ_NEXT(message, flight);
        if (!message_test(message))
            continue;
        any = true;
        if (message->runs < message->due) {
            message_start(message);
        } else {
            TAILQ_REMOVE(&flights, message, flight);
            destroy_if_done(message);
        }
    }
    return any;
}

static bool take_turn(void)
{
    bool worked = command_queues_read(handle);
    worked |= test_flights();
    return destroy_dropped() || worked;
}

/* With the mutex. `busy` says that there may be notices to come, or runs to complete. */
static void rest(uint64_t idle, bool busy, bool transfers)
{
    uint64_t nap = max_u64(SHORTEST_NAP, idle / NAP_SHARE);
    nap = min_u64(nap, transfers ? TRANSFER_NAP : LONGEST_NAP);
    drowsy = !busy || nap > SHORTEST_NAP;
    if (!busy) {
        pthread_cond_wait(&bell, &mutex);
    } else if (idle < SPIN && progress_placement()->spare) {
        pthread_mutex_unlock(&mutex);
        sched_yield();
        pthread_mutex_lock(&mutex);
    } else {
        uint64_t end = clock_ns() + nap;
        struct timespec until = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
        pthread_cond_clockwait(&bell, &mutex, CLOCK_MONOTONIC, &until);
    }
    drowsy = false;
}

static void *run(void *unused)
{
    prctl(PR_SET_TIMERSLACK, 1000UL);
    gpu_calls.ignore_captures(); /* a CUDA-aware MPI calls the driver on any thread that polls it */
    uint64_t last_event = 0;
    pthread_mutex_lock(&mutex);
    while (running) {
        /* Read before the turn: if nothing held a message then, the turn sees every notice. */
        bool held = holds[HELD_BY_STREAM] || holds[HELD_BY_GRAPH];
        roused = false;
        pthread_mutex_unlock(&mutex);

        bool worked = false, transfers = true;
        if (pthread_mutex_trylock(&turn_mutex) == 0) {
            worked = take_turn();
            transfers = !TAILQ_EMPTY(&flights);
            pthread_mutex_unlock(&turn_mutex);
        }

        pthread_mutex_lock(&mutex);
        if (worked || roused)
            last_event = clock_ns();
        else
            rest(clock_ns() - last_event, held || transfers, transfers);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

int helper_adopt(struct message *message)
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
    bool due = now - *last >= FAULT_CHECK;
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
    if (pthread_mutex_trylock(&turn_mutex) == 0) {
        worked = take_turn();
        pthread_mutex_unlock(&turn_mutex);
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

/* The thread works on meanwhile, in case the question to CUDA blocks. */
static void await_streams(void)
{
    for (uint64_t checked = clock_ns(); streams_pending();) {
        nanosleep(&(struct timespec){0, TRANSFER_NAP}, NULL);
        if (time_to_check(&checked) && command_queues_fault())
            return;
    }
}

/* Sends are owed to their receivers. Nobody is left to wait for a receive. */
static void land_flights(void)
{
    struct message *message;
    while (take_turn())
        continue;
    command_queues_close();
    TAILQ_FOREACH (message, &flights, flight) {
        message->due = message->runs + 1;
        if (!message->sends)
            message_cancel(message);
    }
    while (take_turn() || !TAILQ_EMPTY(&flights))
        sched_yield();
}

void enqueue_stop(void)
{
    if (!running)
        return;
    await_streams();
    pthread_mutex_lock(&mutex);
    running = false;
    rouse();
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);

    pthread_mutex_lock(&turn_mutex);
    land_flights();
    struct message *message;
    LIST_FOREACH (message, &messages, all)
        message_close(message);
    pthread_mutex_unlock(&turn_mutex);
}
