/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/match.h"

#include "base/reserve.h"
#include "base/table.h"
#include "route/wire.h"

#include <string.h>

enum { RECEIVES, SENDS };

struct send_name {
    uint64_t world_source, id;
};

struct match_entry {
    struct table_node node; /* in `sends`, for a send that is not buried */
    struct send_name name;
    TAILQ_ENTRY(match_entry) order;
    struct queue *queue;
    struct match_entry *opposite;
    void *owner;         /* once started */
    uint64_t tombstones; /* once buried; more than one only while it has no opposite */
};

struct queue {
    struct table_node node;
    struct match_key key;
    TAILQ_HEAD(side, match_entry) sides[2];
    struct match_entry *unopposed; /* the first of those on the longer side */
};

static struct table queues = {.key_size = sizeof(struct match_key)};
static struct table sends = {.key_size = sizeof(struct send_name)};

static void *allocate(size_t size)
{
    void *block = reserve_alloc(size);
    if (!block)
        wire_die("no memory is left for the record of inits");
    return block;
}

static int side_of(const struct match_entry *entry)
{
    return entry->name.id ? SENDS : RECEIVES;
}

static struct side *list_of(const struct match_entry *entry)
{
    return &entry->queue->sides[side_of(entry)];
}

static struct queue *queue_for(const struct match_key *key)
{
    struct queue *queue = table_find(&queues, key);
    if (!queue) {
        queue = allocate(sizeof *queue);
        *queue = (struct queue){.key = *key};
        TAILQ_INIT(&queue->sides[RECEIVES]);
        TAILQ_INIT(&queue->sides[SENDS]);
        table_add(&queues, &queue->node);
    }
    return queue;
}

static void drop_if_empty(struct queue *queue)
{
    if (TAILQ_EMPTY(&queue->sides[RECEIVES]) && TAILQ_EMPTY(&queue->sides[SENDS])) {
        table_remove(&queues, &queue->node);
        reserve_free(queue);
    }
}

static void discard(struct match_entry *entry)
{
    if (side_of(entry) == SENDS && !entry->tombstones)
        table_remove(&sends, &entry->node);
    TAILQ_REMOVE(list_of(entry), entry, order);
    reserve_free(entry);
}

/* Leaves one tombstone of a run in `entry`, and puts the others behind it. */
static void split_run(struct match_entry *entry)
{
    if (entry->tombstones > 1) {
        struct match_entry *rest = allocate(sizeof *rest);
        *rest = (struct match_entry){
            .name = entry->name, .queue = entry->queue, .tombstones = entry->tombstones - 1};
        entry->tombstones = 1;
        TAILQ_INSERT_AFTER(list_of(entry), entry, rest, order);
    }
}

/* Makes one run of an entry without an opposite and the next one, if both are tombstones. So a
 * rank that only ever inits and frees takes no more and more memory. */
static void join_run(struct match_entry *entry)
{
    struct match_entry *next = TAILQ_NEXT(entry, order);
    if (entry->tombstones && next && next->tombstones) {
        entry->tombstones += next->tombstones;
        discard(next);
    }
}

static void face(struct match_entry *one, struct match_entry *other)
{
    split_run(one);
    split_run(other);
    one->opposite = other;
    other->opposite = one;
}

struct match_entry *match_add(const struct match_key *key, uint64_t send_id)
{
    struct queue *queue = queue_for(key);
    struct match_entry *entry = allocate(sizeof *entry);
    *entry = (struct match_entry){.name = {(uint64_t)key->world_source, send_id}, .queue = queue};
    if (send_id)
        table_add(&sends, &entry->node);
    TAILQ_INSERT_TAIL(list_of(entry), entry, order);
    if (!queue->unopposed) {
        queue->unopposed = entry;
    } else if (side_of(queue->unopposed) != side_of(entry)) {
        face(entry, queue->unopposed);
        queue->unopposed = TAILQ_NEXT(entry->opposite, order);
    }
    return entry;
}

struct match_entry *match_find_send(int world_source, uint64_t send_id)
{
    struct send_name name = {(uint64_t)world_source, send_id};
    return table_find(&sends, &name);
}

/* Decides two entries that face each other, and moves both pointers on to the next two that will.
 * Returns whether tombstones were skipped. */
static bool decide(struct match_entry *pair[2], match_handler *matched)
{
    for (int side = RECEIVES; side <= SENDS; side++) {
        struct match_entry *skipped = pair[side];
        if (skipped->tombstones && pair[!side]->owner) {
            pair[side] = TAILQ_NEXT(skipped, order);
            discard(skipped);
            return true;
        }
    }
    struct match_entry *send = pair[SENDS], *receive = pair[RECEIVES];
    face(send, receive);
    pair[SENDS] = TAILQ_NEXT(send, order);
    pair[RECEIVES] = TAILQ_NEXT(receive, order);
    if (send->owner && receive->owner)
        matched(send->owner, receive->owner);
    else if (!send->tombstones || !receive->tombstones)
        return false;
    discard(send);
    discard(receive);
    return false;
}

/* Takes the opposites from `first` and all behind it. */
static void leave_unopposed(struct queue *queue, struct match_entry *first)
{
    queue->unopposed = first;
    struct match_entry *last = NULL;
    for (struct match_entry *entry = first; entry && entry->opposite;
         entry = TAILQ_NEXT(entry, order)) {
        entry->opposite = NULL;
        last = entry;
    }
    for (; last; last = last == first ? NULL : TAILQ_PREV(last, side, order))
        join_run(last);
}

/* A skipped tombstone changes all later pairs, which are then decided anew. */
static void resolve(struct match_entry *entry, match_handler *matched)
{
    struct queue *queue = entry->queue;
    struct match_entry *pair[2];
    pair[side_of(entry)] = entry;
    pair[!side_of(entry)] = entry->opposite;
    if (decide(pair, matched)) {
        while (pair[SENDS] && pair[RECEIVES])
            decide(pair, matched);
        leave_unopposed(queue, pair[SENDS] ? pair[SENDS] : pair[RECEIVES]);
    }
    drop_if_empty(queue);
}

void match_start(struct match_entry *entry, void *owner, match_handler *matched)
{
    entry->owner = owner;
    if (entry->opposite)
        resolve(entry, matched);
}

void match_bury(struct match_entry *entry, match_handler *matched)
{
    if (side_of(entry) == SENDS)
        table_remove(&sends, &entry->node);
    entry->tombstones = 1;
    if (entry->opposite) {
        resolve(entry, matched);
        return;
    }
    join_run(entry);
    if (entry != entry->queue->unopposed)
        join_run(TAILQ_PREV(entry, side, order));
}

struct match_prospect match_prospect(const struct match_entry *entry)
{
    return (struct match_prospect){.state = entry->opposite ? MATCH_NOT_STARTED : MATCH_NO_INIT};
}

struct stray_search {
    const struct match_entry *entry;
    struct match_prospect *prospect;
};

/* One on the same communicator is the likelier mistake. */
static void consider_stray(void *item, void *context)
{
    const struct queue *queue = item;
    const struct stray_search *search = context;
    const struct match_key *key = &search->entry->queue->key;
    const struct match_entry *stray = queue->unopposed;
    while (stray && stray->tombstones)
        stray = TAILQ_NEXT(stray, order);
    if (!stray || side_of(stray) == side_of(search->entry) ||
        queue->key.world_source != key->world_source ||
        (search->prospect->has_stray && !search->prospect->stray_elsewhere))
        return;
    search->prospect->has_stray = true;
    search->prospect->stray_elsewhere = memcmp(&queue->key.comm, &key->comm, sizeof key->comm) != 0;
    search->prospect->stray_tag = queue->key.tag;
}

void match_find_stray(const struct match_entry *entry, struct match_prospect *prospect)
{
    table_each(&queues, consider_stray, &(struct stray_search){entry, prospect});
}

static void free_queue(void *item)
{
    struct queue *queue = item;
    for (int side = RECEIVES; side <= SENDS; side++) {
        for (struct match_entry *entry = TAILQ_FIRST(&queue->sides[side]), *next; entry;
             entry = next) {
            next = TAILQ_NEXT(entry, order);
            if (side == SENDS)
                reserve_free(entry->owner);
            reserve_free(entry);
        }
    }
    reserve_free(queue);
}

void match_close(void)
{
    table_clear(&sends, NULL);
    table_clear(&queues, free_queue);
}
