/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/match.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { RECEIVES, SENDS };

struct send_name {
    uint64_t world_source, id;
};

struct match_entry {
    struct send_name name;
    TAILQ_ENTRY(match_entry) order;
    struct queue *queue;
    struct match_entry *opposite;
    void *owner; /* once started */
    bool buried;
};

struct queue {
    struct match_key key;
    TAILQ_HEAD(, match_entry) sides[2];
    struct match_entry *unopposed; /* the first of those on the longer side */
};

static void *queues, *sends;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct match_key));
}

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct send_name));
}

static int side_of(const struct match_entry *entry)
{
    return entry->name.id ? SENDS : RECEIVES;
}

static struct queue *queue_for(const struct match_key *key)
{
    struct queue **found = tfind(key, &queues, compare_keys);
    if (found)
        return *found;
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    queue->key = *key;
    TAILQ_INIT(&queue->sides[RECEIVES]);
    TAILQ_INIT(&queue->sides[SENDS]);
    if (tsearch(queue, &queues, compare_keys))
        return queue;
    free(queue);
    return NULL;
}

static void drop_if_empty(struct queue *queue)
{
    if (TAILQ_EMPTY(&queue->sides[RECEIVES]) && TAILQ_EMPTY(&queue->sides[SENDS])) {
        tdelete(queue, &queues, compare_keys);
        free(queue);
    }
}

struct match_entry *match_add(const struct match_key *key, uint64_t send_id)
{
    struct queue *queue = queue_for(key);
    if (!queue)
        return NULL;
    struct match_entry *entry = malloc(sizeof *entry);
    if (entry)
        *entry =
            (struct match_entry){.name = {(uint64_t)key->world_source, send_id}, .queue = queue};
    if (!entry || (send_id && !tsearch(entry, &sends, compare_names))) {
        free(entry);
        drop_if_empty(queue);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&queue->sides[side_of(entry)], entry, order);
    if (!queue->unopposed) {
        queue->unopposed = entry;
    } else if (side_of(queue->unopposed) != side_of(entry)) {
        entry->opposite = queue->unopposed;
        entry->opposite->opposite = entry;
        queue->unopposed = TAILQ_NEXT(entry->opposite, order);
    }
    return entry;
}

struct match_entry *match_find_send(int world_source, uint64_t send_id)
{
    struct send_name name = {(uint64_t)world_source, send_id};
    struct match_entry **found = tfind(&name, &sends, compare_names);
    return found ? *found : NULL;
}

static void discard(struct match_entry *entry)
{
    if (side_of(entry) == SENDS)
        tdelete(entry, &sends, compare_names);
    TAILQ_REMOVE(&entry->queue->sides[side_of(entry)], entry, order);
    free(entry);
}

static bool skips(const struct match_entry *entry)
{
    return entry->buried && entry->opposite->owner;
}

/* Decides two entries that face each other, and moves both pointers on to the next two that will.
 * Returns whether a tombstone was skipped. */
static bool decide(struct match_entry *pair[2], match_handler *matched)
{
    struct match_entry *send = pair[SENDS], *receive = pair[RECEIVES];
    send->opposite = receive;
    receive->opposite = send;
    if (skips(send) || skips(receive)) {
        int side = skips(send) ? SENDS : RECEIVES;
        struct match_entry *tombstone = pair[side];
        pair[side] = TAILQ_NEXT(tombstone, order);
        discard(tombstone);
        return true;
    }
    pair[SENDS] = TAILQ_NEXT(send, order);
    pair[RECEIVES] = TAILQ_NEXT(receive, order);
    if (send->owner && receive->owner)
        matched(send->owner, receive->owner);
    else if (!send->buried || !receive->buried)
        return false;
    discard(send);
    discard(receive);
    return false;
}

/* A skipped tombstone changes all later pairs, which are then decided anew. */
static void resolve(struct match_entry *entry, match_handler *matched)
{
    struct queue *queue = entry->queue;
    struct match_entry *other = entry->opposite;
    bool is_send = side_of(entry) == SENDS;
    struct match_entry *pair[2] = {
        [RECEIVES] = is_send ? other : entry, [SENDS] = is_send ? entry : other};
    if (other && decide(pair, matched)) {
        while (pair[SENDS] && pair[RECEIVES])
            decide(pair, matched);
        queue->unopposed = pair[SENDS] ? pair[SENDS] : pair[RECEIVES];
        for (entry = queue->unopposed; entry && entry->opposite; entry = TAILQ_NEXT(entry, order))
            entry->opposite = NULL;
    }
    drop_if_empty(queue);
}

void match_start(struct match_entry *entry, void *owner, match_handler *matched)
{
    entry->owner = owner;
    resolve(entry, matched);
}

void match_bury(struct match_entry *entry, match_handler *matched)
{
    entry->buried = true;
    resolve(entry, matched);
}

void match_close(void)
{
    while (queues) {
        struct queue *queue = *(struct queue **)queues;
        for (int side = RECEIVES; side <= SENDS; side++) {
            for (struct match_entry *entry = TAILQ_FIRST(&queue->sides[side]), *next; entry;
                 entry = next) {
                next = TAILQ_NEXT(entry, order);
                if (side == SENDS)
                    free(entry->owner);
                discard(entry);
            }
        }
        drop_if_empty(queue);
    }
}
