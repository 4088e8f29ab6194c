/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The watchdog thread. A period is the time that PARTIX_WATCHDOG sets.
 *
 * The thread checks every request a few times each period. When a pending request has made no
 * progress for a period, the thread asks the peer's watchdog about the other side. The pair has
 * stalled only if that side has made no progress either. Asking works the same on all routes, and
 * also detects a peer that has stopped running.
 */
#include "watchdog/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"
#include "pair/pairing.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "watchdog/stall.h"

#include <stdlib.h>
#include <string.h>

#define SECOND ((uint64_t)1000000000)
#define PASSES_PER_PERIOD 4

/* A question, and then its answer, may each wait up to a second for a watchdog's next pass. */
#define MIN_ANSWER_WAIT (4 * SECOND)

/* The most calls of match_find_stray in one pass. Each reads all unmatched inits. */
#define MAX_SEARCHES 16

/* What the watchdog knows of one request. `observations` is indexed by link_index(id). */
struct observation {
    uint64_t id;
    struct snapshot snapshot;
    uint64_t moved_at; /* when the request was last seen to progress */
    uint64_t due;      /* when to ask the peer or, while ASKING, to give up on the answer */
    uint64_t asked_at; /* when the question was sent, which identifies its answer */
    uint32_t
        signs_of_life; /* the peer's count of signs of life when the wait for its answer began */
    enum { WATCHING, ASKING, STALLED } state;
};

/* The body of CONTROL_ANSWER. header.value repeats the question's value, which is `asked_at`. */
struct answer {
    struct control_header header;
    uint64_t quiet_ns;
    struct snapshot snapshot;
};

_Static_assert(sizeof(struct answer) <= CONTROL_RESERVED_SIZE, "an answer is never cut off");

static pthread_t thread;
static bool running;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wakeup;

/* Only the watchdog thread uses these. */
static struct observation *observations;
static uint32_t observation_count;
static uint64_t now;      /* when this pass began */
static unsigned searches; /* calls of match_find_stray in this pass */

static struct observation *observation_of(uint64_t id)
{
    uint32_t index = link_index(id);
    return id && index < observation_count && observations[index].id == id ? &observations[index]
                                                                           : NULL;
}

/* Makes room for an observation of every link. If memory runs out, the requests at the new indices
 * go unchecked until the next pass. */
static void grow_observations(void)
{
    lock_take(&engine_lock);
    uint32_t wanted = link_capacity();
    lock_drop(&engine_lock);
    struct observation *grown =
        wanted > observation_count ? realloc(observations, wanted * sizeof *grown) : NULL;
    if (grown) {
        memset(grown + observation_count, 0, (wanted - observation_count) * sizeof *grown);
        observations = grown;
        observation_count = wanted;
    }
}

static struct match_diagnosis find_prospect(const struct match_entry *entry)
{
    struct match_diagnosis diagnosis = match_diagnosis(entry);
    if (diagnosis.state == MATCH_NO_INIT && searches < MAX_SEARCHES) {
        searches++;
        match_find_stray(entry, &diagnosis);
    }
    return diagnosis;
}

/* Takes the engine's lock, then the guard of the request at `index`. Other threads take the guard
 * first, so this backs off to avoid deadlock. Returns NULL, with the engine's lock held, if there
 * is no such request. */
static struct partix_request *lock_request(uint32_t index)
{
    for (;; sched_yield()) {
        lock_take(&engine_lock);
        struct link *link = link_at(index);
        if (!link)
            return NULL;
        struct partix_request *request = CONTAINER_OF(link, struct partix_request, link);
        for (int tries = 0; tries < 256; tries++, cpu_relax()) {
            if (request->guard == &engine_lock || lock_grab(&request->own_lock))
                return request;
        }
        lock_drop(&engine_lock);
    }
}

static void unlock_request(struct partix_request *request)
{
    if (request && request->guard != &engine_lock)
        lock_drop(&request->own_lock);
    progress_leave();
}

static void declare_stall(struct observation *observation, const struct partix_request *request,
                          struct stall *stall)
{
    observation->state = STALLED;
    *stall = (struct stall){.sends = request->link.sends,
                            .peer = request->link.peer,
                            .tag = request->key.tag,
                            .route = request->rounds->route_name(request),
                            .quiet_ns = now - observation->moved_at,
                            .ours = observation->snapshot};
}

static void await_answer(struct observation *observation, int peer)
{
    observation->signs_of_life = transport.peers[peer].signs_of_life;
    observation->due = clock_ns() + max_u64(MIN_ANSWER_WAIT, settings.watchdog_ns);
}

/* Updates a request's observation, and asks the peer if a period has passed without progress.
 * Returns true, and fills in `stall`, if the peer has not answered in time or the request is an
 * unmatched receive. */
static bool check_request(struct observation *observation, struct partix_request *request,
                          struct stall *stall)
{
    bool is_new = observation->id != request->link.id;
    if (is_new)
        *observation = (struct observation){.id = request->link.id};
    if (snapshot_update(&observation->snapshot, request) || is_new) {
        observation->state = WATCHING;
        observation->moved_at = now;
        observation->due = clock_ns() + settings.watchdog_ns;
    }
    if (!observation->snapshot.pending || request->freed || observation->state == STALLED ||
        now < observation->due)
        return false;
    int peer = request->link.peer;
    /* The peer is alive, so keep waiting: the question or its answer may be queued behind other
     * control messages or data. */
    if (observation->state == ASKING &&
        observation->signs_of_life != transport.peers[peer].signs_of_life) {
        await_answer(observation, peer);
        return false;
    }
    if (observation->state == ASKING || request->entry) {
        declare_stall(observation, request, stall);
        if (request->entry)
            stall->ours.diagnosis = find_prospect(request->entry);
        return true;
    }
    observation->state = ASKING;
    observation->asked_at = now;
    await_answer(observation, peer);
    pairing_post(request, CONTROL_QUESTION, now, NULL, 0);
    return false;
}

/* Answers a peer's question. An unmatched send does not know its receive's id, so its question has
 * `to` 0. If this side has not been observed yet, or has just been matched, the answer has
 * `quiet_ns` 0, which counts as progress. */
static void answer(int peer, const struct control_header *question)
{
    struct answer answer;
    memset(&answer, 0, sizeof answer);
    answer.header = (struct control_header){CONTROL_ANSWER, question->from, 0, question->value};
    lock_take(&engine_lock);
    const struct observation *observation = observation_of(question->to);
    const struct match_entry *entry = question->to ? NULL : match_find_send(peer, question->from);
    if (observation) {
        answer.quiet_ns = now - observation->moved_at;
        answer.snapshot = observation->snapshot;
    } else if (entry) {
        answer.quiet_ns = UINT64_MAX;
        answer.snapshot.diagnosis = find_prospect(entry);
    }
    transport_send_control(peer, &answer, sizeof answer, NULL, 0);
    progress_leave();
}

static void read_answer(const struct answer *answer)
{
    struct observation *observation = observation_of(answer->header.to);
    if (!observation || observation->state != ASKING ||
        observation->asked_at != answer->header.value)
        return;
    if (answer->quiet_ns < settings.watchdog_ns) {
        observation->state = WATCHING;
        observation->due = now + settings.watchdog_ns - answer->quiet_ns;
        return;
    }
    struct stall stall;
    struct partix_request *request = lock_request(link_index(observation->id));
    bool exists = request && request->link.id == observation->id;
    if (exists)
        declare_stall(observation, request, &stall);
    unlock_request(request);
    if (exists) {
        stall.answered = true;
        stall.theirs = answer->snapshot;
        stall_report(&stall, now);
    }
}

/* Handles only control messages that arrived before this pass, so that no answer is newer than the
 * check of its request. */
static void read_messages(struct watchdog_messages *messages)
{
    for (struct control_message *message; (message = TAILQ_FIRST(messages));) {
        TAILQ_REMOVE(messages, message, entry);
        const struct control_header *header = (const void *)message->body;
        if (header->kind == CONTROL_QUESTION)
            answer(message->peer, header);
        else
            read_answer((const void *)header);
        lock_take(&engine_lock);
        reserve_free(message);
        lock_drop(&engine_lock);
    }
}

static void pass(void)
{
    struct watchdog_messages messages = TAILQ_HEAD_INITIALIZER(messages);
    lock_take(&engine_lock);
    engine_take_watchdog_messages(&messages);
    lock_drop(&engine_lock);
    now = clock_ns();
    searches = 0;
    grow_observations();
    for (uint32_t index = 0; index < observation_count; index++) {
        struct stall stall;
        struct partix_request *request = lock_request(index);
        bool stalled = request && check_request(&observations[index], request, &stall);
        unlock_request(request);
        if (stalled)
            stall_report(&stall, now);
    }
    read_messages(&messages);
    stall_summarise();
}

/* Returns false once the thread is to end. */
static bool sleep_until_next_pass(void)
{
    uint64_t until = clock_ns() + min_u64(settings.watchdog_ns / PASSES_PER_PERIOD, SECOND);
    struct timespec limit = {(time_t)(until / SECOND), (long)(until % SECOND)};
    pthread_mutex_lock(&mutex);
    while (running && pthread_cond_timedwait(&wakeup, &mutex, &limit) == 0)
        continue;
    bool keep_running = running;
    pthread_mutex_unlock(&mutex);
    return keep_running;
}

static void *run(void *unused)
{
    (void)unused;
    while (sleep_until_next_pass())
        pass();
    free(observations);
    observations = NULL;
    observation_count = 0;
    return NULL;
}

int watchdog_start(const cpu_set_t *cpus)
{
    if (!settings.watchdog_ns)
        return 0;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&wakeup, &attributes);
    pthread_condattr_destroy(&attributes);
    running = true;
    int error = thread_start(&thread, "partix-watchdog", run, cpus);
    if (error)
        running = false;
    return error;
}

void watchdog_stop(void)
{
    if (!running)
        return;
    pthread_mutex_lock(&mutex);
    running = false;
    pthread_cond_signal(&wakeup);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    pthread_cond_destroy(&wakeup);
}
