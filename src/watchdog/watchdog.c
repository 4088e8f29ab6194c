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
#include "progress/progress.h"
#include "request/request.h"
#include "watchdog/stall.h"

#include <stdlib.h>
#include <string.h>

#define SECOND ((uint64_t)1000000000)
#define LOOKS_PER_PERIOD 4
#define PATIENCE_LEAST (4 * SECOND) /* for an answer, which may wait a second at either end */
#define SEARCHES_MOST 16            /* for stray inits in one pass; each reads all unmatched ones */

/* What is known of the request whose link has this index in the register. */
struct vigil {
    uint64_t id;
    struct standing standing;
    uint64_t moved_at, due, asked_at;
    uint32_t signs; /* of life from the peer, when the wait for its answer began */
    enum { WATCHING, ASKING, JUDGED } state;
};

/* The body of LETTER_ANSWER, whose value is that of the question: the time of asking. */
struct answer {
    struct envelope envelope;
    uint64_t quiet_ns;
    struct standing standing;
};

_Static_assert(sizeof(struct answer) <= LETTER_SURE, "an answer is never cut off");

static pthread_t thread;
static bool running;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell;

/* The thread's own. */
static struct vigil *vigils;
static uint32_t vigil_count;
static uint64_t now; /* when this pass began */
static unsigned searches;

static struct vigil *vigil_of(uint64_t id)
{
    uint32_t index = link_index(id);
    return id && index < vigil_count && vigils[index].id == id ? &vigils[index] : NULL;
}

/* Without memory, the newer requests go unwatched until the next pass. */
static void cover_register(void)
{
    lock_take(&engine_lock);
    uint32_t wanted = link_capacity();
    lock_drop(&engine_lock);
    struct vigil *grown = wanted > vigil_count ? realloc(vigils, wanted * sizeof *grown) : NULL;
    if (grown) {
        memset(grown + vigil_count, 0, (wanted - vigil_count) * sizeof *grown);
        vigils = grown;
        vigil_count = wanted;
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

static void judge(struct vigil *vigil, const struct partix_request *request, struct stall *stall)
{
    vigil->state = JUDGED;
    *stall = (struct stall){.sends = request->link.sends,
                            .peer = request->link.peer,
                            .tag = request->key.tag,
                            .route = request_route_held(request),
                            .quiet_ns = now - vigil->moved_at,
                            .ours = vigil->standing};
}

static void await_answer(struct vigil *vigil, int peer)
{
    vigil->signs = wire.peers[peer].signs;
    vigil->due = clock_ns() + max_u64(PATIENCE_LEAST, settings.watchdog_ns);
}

/* Returns whether it has filled in `stall`. */
static bool look_at(struct vigil *vigil, struct partix_request *request, struct stall *stall)
{
    bool is_new = vigil->id != request->link.id;
    if (is_new)
        *vigil = (struct vigil){.id = request->link.id};
    if (standing_update(&vigil->standing, request) || is_new) {
        vigil->state = WATCHING;
        vigil->moved_at = now;
        vigil->due = clock_ns() + settings.watchdog_ns;
    }
    if (!vigil->standing.pending || request->freed || vigil->state == JUDGED || now < vigil->due)
        return false;
    int peer = request->link.peer;
    /* The question or its answer may be waiting behind others, or behind data. */
    if (vigil->state == ASKING && vigil->signs != wire.peers[peer].signs) {
        await_answer(vigil, peer);
        return false;
    }
    if (vigil->state == ASKING || request->entry) {
        judge(vigil, request, stall);
        if (request->entry)
            stall->ours.prospect = survey(request->entry);
        return true;
    }
    vigil->state = ASKING;
    vigil->asked_at = now;
    await_answer(vigil, peer);
    pairing_post(request, LETTER_QUESTION, now, NULL, 0);
    return false;
}

/* A send that is not matched cannot name its opposite. A side that has not been looked at, or has
 * just been matched, is not quiet. */
static void answer(int peer, const struct envelope *question)
{
    struct answer answer;
    memset(&answer, 0, sizeof answer);
    answer.envelope = (struct envelope){LETTER_ANSWER, question->from, 0, question->value};
    lock_take(&engine_lock);
    const struct vigil *vigil = vigil_of(question->to);
    const struct match_entry *entry = question->to ? NULL : match_find_send(peer, question->from);
    if (vigil) {
        answer.quiet_ns = now - vigil->moved_at;
        answer.standing = vigil->standing;
    } else if (entry) {
        answer.quiet_ns = UINT64_MAX;
        answer.standing.prospect = survey(entry);
    }
    wire_post(peer, &answer, sizeof answer, NULL, 0);
    progress_leave();
}

static void read_answer(const struct answer *answer)
{
    struct vigil *vigil = vigil_of(answer->envelope.to);
    if (!vigil || vigil->state != ASKING || vigil->asked_at != answer->envelope.value)
        return;
    if (answer->quiet_ns < settings.watchdog_ns) {
        vigil->state = WATCHING;
        vigil->due = now + settings.watchdog_ns - answer->quiet_ns;
        return;
    }
    struct stall stall;
    struct partix_request *request = enter(link_index(vigil->id));
    bool lives = request && request->link.id == vigil->id;
    if (lives)
        judge(vigil, request, &stall);
    leave(request);
    if (lives) {
        stall.answered = true;
        stall.theirs = answer->standing;
        stall_report(&stall, now);
    }
}

/* Only what had come before the pass, so that no answer is newer than the look at its request. */
static void read_letters(struct inquiries *letters)
{
    for (struct letter *letter; (letter = TAILQ_FIRST(letters));) {
        TAILQ_REMOVE(letters, letter, entry);
        const struct envelope *envelope = (const void *)letter->body;
        if (envelope->kind == LETTER_QUESTION)
            answer(letter->peer, envelope);
        else
            read_answer((const void *)envelope);
        lock_take(&engine_lock);
        reserve_free(letter);
        lock_drop(&engine_lock);
    }
}

static void pass(void)
{
    struct inquiries letters = TAILQ_HEAD_INITIALIZER(letters);
    lock_take(&engine_lock);
    engine_take_inquiries(&letters);
    lock_drop(&engine_lock);
    now = clock_ns();
    searches = 0;
    cover_register();
    for (uint32_t index = 0; index < vigil_count; index++) {
        struct stall stall;
        struct partix_request *request = enter(index);
        bool judged = request && look_at(&vigils[index], request, &stall);
        leave(request);
        if (judged)
            stall_report(&stall, now);
    }
    read_letters(&letters);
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
    free(vigils);
    vigils = NULL;
    vigil_count = 0;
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
