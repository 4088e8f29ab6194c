/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/link.h"

#include "base/util.h"
#include "transport/transport.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A link's id holds a generation in its high half, and an index into this array in its low half.
 * Free entries form a list. */
static struct entry {
    struct link *link;
    uint32_t generation, next_free;
} * entries;
static uint32_t capacity, first_free;

bool link_register(struct link *link)
{
    if (first_free == capacity) {
        uint32_t larger = capacity ? 2 * capacity : 16;
        struct entry *grown = larger > capacity ? realloc(entries, larger * sizeof *grown) : NULL;
        if (!grown)
            return false;
        for (entries = grown; capacity < larger; capacity++)
            entries[capacity] = (struct entry){.next_free = capacity + 1};
    }
    struct entry *entry = &entries[first_free];
    entry->link = link;
    entry->generation++;
    link->id = (uint64_t)entry->generation << 32 | first_free;
    first_free = entry->next_free;
    transport_add_link(link->peer);
    return true;
}

void link_unregister(struct link *link)
{
    uint32_t index = link_index(link->id);
    transport_remove_link(link->peer);
    entries[index].link = NULL;
    /* A peer's tombstone may hold an id indefinitely, so ids must not repeat. An entry that has
     * used up its generations is never reused. */
    if (entries[index].generation == UINT32_MAX)
        return;
    entries[index].next_free = first_free;
    first_free = index;
}

uint32_t link_capacity(void)
{
    return capacity;
}

struct link *link_at(uint32_t index)
{
    return index < capacity ? entries[index].link : NULL;
}

struct link *link_find(uint64_t id)
{
    struct link *link = link_at(link_index(id));
    return link && link->id == id ? link : NULL;
}

void link_each(void (*visit)(struct link *link, void *context), void *context)
{
    for (uint32_t index = 0; index < capacity; index++) {
        if (entries[index].link)
            visit(entries[index].link, context);
    }
}

void link_free_table(void)
{
    free(entries);
    entries = NULL;
    capacity = first_free = 0;
}

void link_fail(struct link *link, uint64_t last_good, bool here, int error_class,
               const char *format, ...)
{
    if (!atomic_flag_test_and_set_explicit(&link->failing, memory_order_relaxed)) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(link->failure.cause, CAUSE_SIZE, format, arguments);
        va_end(arguments);
        link->failure.error_class = error_class;
        link->failed_here = here;
        /* Releases [failure]: its cause. */
        atomic_store_explicit(&link->last_good, last_good, memory_order_release);
        return;
    }
    /* A later failure keeps the first one's text, but may lower `last_good`. The loop also waits
     * for the first failure to be stored. Acquires [failure]. */
    uint64_t known = UINT64_MAX;
    while (known > last_good) {
        known = atomic_load(&link->last_good);
        if (known != UINT64_MAX && known > last_good)
            atomic_compare_exchange_strong(&link->last_good, &known, last_good);
    }
}

bool link_charge(struct link *link, uint64_t bytes)
{
    struct peer *peer = &transport.peers[link->peer];
    if (peer->staging + bytes > STAGING_PER_PEER)
        return false;
    peer->staging += bytes;
    link->charge = bytes;
    return true;
}

void link_refund(struct link *link)
{
    transport.peers[link->peer].staging -= link->charge;
    link->charge = 0;
}

void link_count_received(struct link *link, uint64_t position, uint64_t length)
{
    uint64_t unit = link->receive_unit, before = (link->round - 1) * unit;
    uint64_t *count = &link->received[position / unit];
    for (uint64_t room = unit - position % unit; length > 0; room = unit, count++) {
        uint64_t share = min_u64(room, length);
        *count = min_u64(max_u64(*count, before) + share, before + unit);
        length -= share;
    }
}
