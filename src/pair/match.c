/* SPDX-License-Identifier: BSD-3-Clause */
/* Matches sends with receives in init order; match.h has the rules. An entry is "decided" once it
 * has started or become a tombstone, and "unopposed" while its `opposite` is NULL. */
#include "pair/match.h"

#include "base/reserve.h"
#include "base/table.h"
#include "transport/transport.h"

#include <string.h>

enum { RECEIVES, SENDS };

/* Identifies a send: its rank in MPI_COMM_WORLD, and its link id there. */
struct send_name {
    uint64_t world_source, id;
};

/* One init, or a run of consecutive tombstones. */
struct match_entry {
    struct table_node node;         /* in `sends`, for a send that is not withdrawn */
    struct send_name name;          /* the id is 0 for a receive */
    TAILQ_ENTRY(match_entry) order; /* in its side of the queue */
    struct queue *queue;
    struct match_entry *opposite;
    void *owner;         /* NULL until the entry has started */
    uint64_t tombstones; /* length of the run, or 0; above 1 only while unopposed */
};

/* The queues of one communicator and sender. */
struct family {
    struct table_node node;
    struct family_name {
        struct comm_id comm;
        int64_t world_source;
    } name;
    LIST_HEAD(, queue) queues;
};

/* The unmatched inits of one key. Opposites are assigned lazily, only while both sides have an
 * unopposed entry that is decided. Skipping a tombstone undoes all later assignments, and this
 * keeps their number small. */
struct queue {
    struct table_node node;
    struct match_key key;
    struct family *family;
    LIST_ENTRY(queue) sibling;              /* in the family */
    TAILQ_HEAD(side, match_entry) sides[2]; /* indexed by RECEIVES and SENDS */
    struct match_entry *unopposed[2];       /* each side's first unopposed entry, or NULL */
    size_t decided[2];                      /* how many unopposed entries are decided */
};

static struct table families = {.key_size = sizeof(struct family_name)};
static struct table queues = {.key_size = sizeof(struct match_key)};
static struct table sends = {.key_size = sizeof(struct send_name)};

static void *allocate(size_t size)
{
    void *block = reserve_alloc(size);
    if (!block)
        transport_abort_job("no memory is left for the record of inits");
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

static struct family *family_for(const struct match_key *key)
{
    struct family_name name = {key->comm, key->world_source};
    struct family *family = table_find(&families, &name);
    if (!family) {
        family = allocate(sizeof *family);
        *family = (struct family){.name = name};
        table_add(&families, &family->node);
    }
    return family;
}

static struct queue *queue_for(const struct match_key *key)
{
    struct queue *queue = table_find(&queues, key);
    if (!queue) {
        queue = allocate(sizeof *queue);
        *queue = (struct queue){.key = *key, .family = family_for(key)};
        LIST_INSERT_HEAD(&queue->family->queues, queue, sibling);
        TAILQ_INIT(&queue->sides[RECEIVES]);
        TAILQ_INIT(&queue->sides[SENDS]);
        table_add(&queues, &queue->node);
    }
    return queue;
}

static void drop_if_empty(struct queue *queue)
{
    if (!TAILQ_EMPTY(&queue->sides[RECEIVES]) || !TAILQ_EMPTY(&queue->sides[SENDS]))
        return;
    LIST_REMOVE(queue, sibling);
    if (LIST_EMPTY(&queue->family->queues)) {
        table_remove(&families, &queue->family->node);
        reserve_free(queue->family);
    }
    table_remove(&queues, &queue->node);
    reserve_free(queue);
}

static bool is_decided(const struct match_entry *entry)
{
    return entry->owner || entry->tombstones;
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
        entry->queue->decided[side_of(entry)]++;
    }
}

/* Merges an unopposed entry with the next one if both are tombstones. This bounds the memory used
 * for a rank that only ever inits and frees. */
static void join_run(struct match_entry *entry)
{
    struct match_entry *next = TAILQ_NEXT(entry, order);
    if (entry->tombstones && next && next->tombstones) {
        entry->tombstones += next->tombstones;
        entry->queue->decided[side_of(entry)]--;
        discard(next);
    }
}

struct match_entry *match_add(const struct match_key *key, uint64_t send_id)
{
    struct queue *queue = queue_for(key);
    struct match_entry *entry = allocate(sizeof *entry);
    *entry = (struct match_entry){.name = {(uint64_t)key->world_source, send_id}, .queue = queue};
    if (send_id)
        table_add(&sends, &entry->node);
    TAILQ_INSERT_TAIL(list_of(entry), entry, order);
    if (!queue->unopposed[side_of(entry)])
        queue->unopposed[side_of(entry)] = entry;
    return entry;
}

struct match_entry *match_find_send(int world_source, uint64_t send_id)
{
    struct send_name name = {(uint64_t)world_source, send_id};
    return table_find(&sends, &name);
}

/* Whether `entry` is a tombstone whose opposite has started. */
static bool is_skipped(const struct match_entry *entry, const struct match_entry *opposite)
{
    return entry->tombstones && opposite->owner;
}

/* Removes an entry and its opposite if they match or cancel. */
static void conclude(struct match_entry *entry, match_handler *matched)
{
    struct match_entry *send = side_of(entry) == SENDS ? entry : entry->opposite;
    struct match_entry *receive = send->opposite;
    if (send->owner && receive->owner)
        matched(send->owner, receive->owner);
    else if (!send->tombstones || !receive->tombstones)
        return;
    discard(send);
    discard(receive);
}

static struct match_entry *take_unopposed(struct queue *queue, int side)
{
    struct match_entry *entry = queue->unopposed[side];
    queue->unopposed[side] = TAILQ_NEXT(entry, order);
    queue->decided[side] -= is_decided(entry);
    return entry;
}

/* Makes the first unopposed send and receive opposites of each other, and returns the send. */
static struct match_entry *face_next(struct queue *queue)
{
    split_run(queue->unopposed[SENDS]);
    split_run(queue->unopposed[RECEIVES]);
    struct match_entry *send = take_unopposed(queue, SENDS);
    send->opposite = take_unopposed(queue, RECEIVES);
    send->opposite->opposite = send;
    return send;
}

/* Clears the opposites of `first` and of all later entries on its side. */
static void leave_unopposed(struct match_entry *first)
{
    struct queue *queue = first->queue;
    queue->unopposed[side_of(first)] = first;
    struct match_entry *last = NULL;
    for (struct match_entry *entry = first; entry && entry->opposite;
         entry = TAILQ_NEXT(entry, order)) {
        entry->opposite = NULL;
        queue->decided[side_of(first)] += is_decided(entry);
        last = entry;
    }
    for (; last; last = last == first ? NULL : TAILQ_PREV(last, side, order))
        join_run(last);
}

/* Makes all matches that are possible now that `entry` has started or been withdrawn. Skipping a
 * tombstone shifts all later entries, so their opposites are assigned again. */
static void resolve(struct match_entry *entry, match_handler *matched)
{
    struct queue *queue = entry->queue;
    struct match_entry *opposite = entry->opposite;
    if (!opposite) {
        queue->decided[side_of(entry)]++;
        join_run(entry);
        if (entry != queue->unopposed[side_of(entry)])
            join_run(TAILQ_PREV(entry, side, order));
    } else if (is_skipped(entry, opposite) || is_skipped(opposite, entry)) {
        leave_unopposed(entry);
        leave_unopposed(opposite);
    } else {
        conclude(entry, matched);
    }
    while (queue->decided[SENDS] && queue->decided[RECEIVES]) {
        if (is_skipped(queue->unopposed[SENDS], queue->unopposed[RECEIVES]))
            discard(take_unopposed(queue, SENDS));
        else if (is_skipped(queue->unopposed[RECEIVES], queue->unopposed[SENDS]))
            discard(take_unopposed(queue, RECEIVES));
        else
            conclude(face_next(queue), matched);
    }
    drop_if_empty(queue);
}

void match_start(struct match_entry *entry, void *owner, match_handler *matched)
{
    entry->owner = owner;
    resolve(entry, matched);
}

void *match_retract(struct match_entry *entry)
{
    void *owner = entry->owner;
    entry->queue->decided[side_of(entry)] -= !entry->opposite;
    entry->owner = NULL;
    return owner;
}

void match_withdraw(struct match_entry *entry, match_handler *matched)
{
    if (side_of(entry) == SENDS)
        table_remove(&sends, &entry->node);
    entry->tombstones = 1;
    resolve(entry, matched);
}

/* Empties one side of the queue if that side holds only tombstones. */
static void forget_side(struct queue *queue, int side)
{
    struct match_entry *first = TAILQ_FIRST(&queue->sides[side]), *entry = first;
    while (entry && entry->tombstones)
        entry = TAILQ_NEXT(entry, order);
    if (!first || entry)
        return;
    if (first->opposite) {
        leave_unopposed(first->opposite);
        leave_unopposed(first);
    }
    while (queue->unopposed[side])
        discard(take_unopposed(queue, side));
    drop_if_empty(queue);
}

void match_forget(struct comm_id comm, int world_source, bool of_sends)
{
    struct family *family = table_find(&families, &(struct family_name){comm, world_source});
    for (struct queue *queue = family ? LIST_FIRST(&family->queues) : NULL, *next; queue;
         queue = next) {
        next = LIST_NEXT(queue, sibling);
        forget_side(queue, of_sends ? SENDS : RECEIVES);
    }
}

/* Assigns all opposites that can be assigned, which causes no match. Returns the first entry that
 * is left unopposed, or NULL. */
static const struct match_entry *face_all(struct queue *queue)
{
    while (queue->unopposed[SENDS] && queue->unopposed[RECEIVES])
        face_next(queue);
    return queue->unopposed[queue->unopposed[SENDS] ? SENDS : RECEIVES];
}

struct match_diagnosis match_diagnosis(const struct match_entry *entry)
{
    face_all(entry->queue);
    return (struct match_diagnosis){.state = entry->opposite ? MATCH_NOT_STARTED : MATCH_NO_INIT};
}

struct stray_search {
    const struct match_entry *entry;
    struct match_diagnosis *diagnosis;
};

/* Looks for a stray in one queue. A stray on the same communicator is preferred, since a wrong tag
 * is the likelier mistake. */
static void consider_stray(void *item, void *context)
{
    struct queue *queue = item;
    const struct stray_search *search = context;
    const struct match_key *key = &search->entry->queue->key;
    const struct match_entry *stray = face_all(queue);
    while (stray && stray->tombstones)
        stray = TAILQ_NEXT(stray, order);
    if (!stray || side_of(stray) == side_of(search->entry) ||
        queue->key.world_source != key->world_source || queue->key.context != key->context ||
        (search->diagnosis->has_stray && !search->diagnosis->stray_elsewhere))
        return;
    search->diagnosis->has_stray = true;
    search->diagnosis->stray_elsewhere =
        memcmp(&queue->key.comm, &key->comm, sizeof key->comm) != 0;
    search->diagnosis->stray_tag = queue->key.tag;
}

void match_find_stray(const struct match_entry *entry, struct match_diagnosis *diagnosis)
{
    table_each(&queues, consider_stray, &(struct stray_search){entry, diagnosis});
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
    table_clear(&families, reserve_free);
}
