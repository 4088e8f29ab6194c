/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A few times a period, the thread looks at each request. When a pending one has stood still for a
 * period, it asks the peer's watchdog about the other side: the pair has stalled only if that has
 * stood still too. Asking works alike on all routes, and shows a peer that no longer runs.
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
#define LOOKS_PER_PERIOD 4
#define WAIT_LEAST (4 * SECOND) /* for an answer, which may wait a second at either end */
#define SEARCHES_MOST 16        /* for stray inits in one pass; each reads all unmatched ones */

/* What is known of the request whose link has this index in the register. */
struct observation {
    uint64_t id;
    struct snapshot snapshot;
    uint64_t moved_at, due, asked_at;
    uint32_t signs; /* of life from the peer, when the wait for its answer began */
    enum { WATCHING, ASKING, JUDGED } state;
};

/* The body of CONTROL_ANSWER, whose value is that of the question: the time of asking. */
struct answer {
    struct control_header header;
    uint64_t quiet_ns;
    struct snapshot snapshot;
};

_Static_assert(sizeof(struct answer) <= CONTROL_RESERVED_SIZE, "an answer is never cut off");

static pthread_t thread;
static bool running;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell;

/* The thread's own. */
static struct observation *observations;
static uint32_t observation_count;
static uint64_t now; /* when this pass began */
static unsigned searches;

static struct observation *observation_of(uint64_t id)
{
    uint32_t index = link_index(id);
    return id && index < observation_count && observations[index].id == id ? &observations[index]
                                                                           : NULL;
}

/* Without memory, the newer requests go unwatched until the next pass. */
static void cover_register(void)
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

static struct match_prospect survey(const struct match_entry *entry)
{
    struct match_prospect prospect = match_prospect(entry);
    if (prospect.state == MATCH_NO_INIT && searches < SEARCHES_MOST) {
        searches++;
        match_find_stray(entry, &prospect);
    }
    return prospect;
}

/* Takes the engine's lock and the guard of the request at an index. Callers take those two in the
 * other order, so this one backs off. */
static struct partix_request *enter(uint32_t index)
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

static void leave(struct partix_request *request)
{
    if (request && request->guard != &engine_lock)
        lock_drop(&request->own_lock);
    progress_leave();
}

static void judge(struct observation *observation, const struct partix_request *request,
                  struct stall *stall)
{
    observation->state = JUDGED;
    *stall = (struct stall){.sends = request->link.sends,
                            .peer = request->link.peer,
                            .tag = request->key.tag,
                            .route = request->rounds->route_name(request),
                            .quiet_ns = now - observation->moved_at,
                            .ours = observation->snapshot};
}

static void await_answer(struct observation *observation, int peer)
{
    observation->signs = transport.peers[peer].signs;
    observation->due = clock_ns() + max_u64(WAIT_LEAST, settings.watchdog_ns);
}

/* Returns whether it has filled in `stall`. */
static bool look_at(struct observation *observation, struct partix_request *request,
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
    if (!observation->snapshot.pending || request->freed || observation->state == JUDGED ||
        now < observation->due)
        return false;
    int peer = request->link.peer;
    /* The question or its answer may be waiting behind others, or behind data. */
    if (observation->state == ASKING && observation->signs != transport.peers[peer].signs) {
        await_answer(observation, peer);
        return false;
    }
    if (observation->state == ASKING || request->entry) {
        judge(observation, request, stall);
        if (request->entry)
            stall->ours.prospect = survey(request->entry);
        return true;
    }
    observation->state = ASKING;
    observation->asked_at = now;
    await_answer(observation, peer);
    pairing_post(request, CONTROL_QUESTION, now, NULL, 0);
    return false;
}

/* A send that is not matched cannot name its opposite. A side that has not been looked at, or has
 * just been matched, is not quiet. */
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
        answer.snapshot.prospect = survey(entry);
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
    struct partix_request *request = enter(link_index(observation->id));
    bool lives = request && request->link.id == observation->id;
    if (lives)
        judge(observation, request, &stall);
    leave(request);
    if (lives) {
        stall.answered = true;
        stall.theirs = answer->snapshot;
        stall_report(&stall, now);
    }
}

/* Only what had come before the pass, so that no answer is newer than the look at its request. */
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
    cover_register();
    for (uint32_t index = 0; index < observation_count; index++) {
        struct stall stall;
        struct partix_request *request = enter(index);
        bool judged = request && look_at(&observations[index], request, &stall);
        leave(request);
        if (judged)
            stall_report(&stall, now);
    }
    read_messages(&messages);
    stall_summarise();
}

/* Returns false once the thread is to end. */
static bool rest(void)
{
    uint64_t until = clock_ns() + min_u64(settings.watchdog_ns / LOOKS_PER_PERIOD, SECOND);
    struct timespec limit = {(time_t)(until / SECOND), (long)(until % SECOND)};
    pthread_mutex_lock(&mutex);
    while (running && pthread_cond_timedwait(&bell, &mutex, &limit) == 0)
        continue;
    bool goes_on = running;
    pthread_mutex_unlock(&mutex);
    return goes_on;
}

static void *run(void *unused)
{
    (void)unused;
    while (rest())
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
    pthread_cond_init(&bell, &attributes);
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
    pthread_cond_signal(&bell);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    pthread_cond_destroy(&bell);
}
