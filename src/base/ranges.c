/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/ranges.h"

#include <stdlib.h>
#include <string.h>

bool ranges_append(struct ranges *queue, struct range range)
{
    if (queue->tail == queue->capacity) {
        if (queue->head > queue->capacity / 2) {
            queue->tail -= queue->head;
            memmove(queue->items, queue->items + queue->head, queue->tail * sizeof range);
            queue->head = 0;
        } else {
            size_t capacity = queue->capacity ? 2 * queue->capacity : 4;
            struct range *items = realloc(queue->items, capacity * sizeof range);
            if (!items)
                return false;
            queue->items = items;
            queue->capacity = capacity;
        }
    }
    queue->items[queue->tail++] = range;
    return true;
}

bool ranges_merge(struct ranges *queue, struct range range)
{
    if (!ranges_empty(queue)) {
        struct range *last = &queue->items[queue->tail - 1];
        bool before = range.first + range.count == last->first;
        if (before || last->first + last->count == range.first) {
            last->first = before ? range.first : last->first;
            last->count += range.count;
            return true;
        }
    }
    return ranges_append(queue, range);
}

struct range ranges_take(struct ranges *queue, int most)
{
    struct range *front = &queue->items[queue->head];
    struct range taken = {front->first, front->count < most ? front->count : most};
    front->first += taken.count;
    front->count -= taken.count;
    if (front->count == 0 && ++queue->head == queue->tail)
        queue->head = queue->tail = 0;
    return taken;
}

void ranges_free(struct ranges *queue)
{
    free(queue->items);
    *queue = (struct ranges){0};
}
