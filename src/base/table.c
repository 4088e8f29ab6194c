/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static struct table_node **buckets_of(struct table *table)
{
    return table->buckets ? table->buckets : &table->only;
}

static struct table_node **bucket_for(struct table *table, const void *key)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < table->key_size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return &buckets_of(table)[hash & table->mask];
}

void *table_find(struct table *table, const void *key)
{
    struct table_node *item = *bucket_for(table, key);
    while (item && memcmp(item + 1, key, table->key_size) != 0)
        item = item->next;
    return item;
}

static void insert(struct table *table, struct table_node *item)
{
    struct table_node **bucket = bucket_for(table, item + 1);
    item->next = *bucket;
    *bucket = item;
}

/* Returns all items as one list, and frees the buckets. */
static struct table_node *take_all(struct table *table)
{
    struct table_node *all = NULL, **buckets = buckets_of(table);
    for (size_t i = 0; i <= table->mask; i++) {
        while (buckets[i]) {
            struct table_node *item = buckets[i];
            buckets[i] = item->next;
            item->next = all;
            all = item;
        }
    }
    free(table->buckets);
    return all;
}

/* Without memory for more buckets, the chains just get longer. */
static void grow(struct table *table)
{
    size_t count = table->buckets ? 4 * (table->mask + 1) : 64;
    struct table_node **buckets = calloc(count, sizeof(struct table_node *));
    if (!buckets)
        return;
    struct table_node *item = take_all(table);
    table->buckets = buckets;
    table->mask = count - 1;
    for (struct table_node *next; item; item = next) {
        next = item->next;
        insert(table, item);
    }
}

void table_add(struct table *table, struct table_node *item)
{
    if (++table->count > 2 * (table->mask + 1))
        grow(table);
    insert(table, item);
}

void table_remove(struct table *table, struct table_node *item)
{
    struct table_node **at = bucket_for(table, item + 1);
    while (*at != item)
        at = &(*at)->next;
    *at = item->next;
    table->count--;
}

void table_each(struct table *table, void (*visit)(void *item, void *context), void *context)
{
    for (size_t i = 0; i <= table->mask; i++) {
        for (struct table_node *item = buckets_of(table)[i]; item; item = item->next)
            visit(item, context);
    }
}

void table_clear(struct table *table, void (*visit)(void *item))
{
    struct table_node *item = take_all(table);
    *table = (struct table){.key_size = table->key_size};
    for (struct table_node *next; visit && item; item = next) {
        next = item->next;
        visit(item);
    }
}
