/* SPDX-License-Identifier: BSD-3-Clause */
/* A queue of partition ranges. It keeps its memory, so a steady state allocates nothing. */
#ifndef PARTIX_BASE_RANGES_H
#define PARTIX_BASE_RANGES_H

#include <stdbool.h>
#include <stddef.h>

struct range {
    int first, count;
};

struct ranges {
    struct range *items;
    size_t head, tail, capacity;
};

static inline bool ranges_empty(const struct ranges *queue)
{
    return queue->head == queue->tail;
}

static inline struct range ranges_front(const struct ranges *queue)
{
    return queue->items[queue->head];
}

/* Adds a partition to the last range if it directly follows that range. Returns whether it did. */
static inline bool ranges_extend(struct ranges *queue, int partition)
{
    if (ranges_empty(queue))
        return false;
    struct range *last = &queue->items[queue->tail - 1];
    if (last->first + last->count != partition)
        return false;
    last->count++;
    return true;
}

/* Both return false when memory runs out. ranges_merge extends the last range if it adjoins. */
bool ranges_append(struct ranges *queue, struct range range);
bool ranges_merge(struct ranges *queue, struct range range);

/* Removes and returns up to `most` partitions from the start of the first range. */
struct range ranges_take(struct ranges *queue, int most);

void ranges_free(struct ranges *queue);

#endif
