/* SPDX-License-Identifier: BSD-3-Clause */
/* A hash table whose nodes are part of the items, so that adding one cannot fail. An item begins
 * with its node, and its key follows: whole 64-bit words, without padding. */
#ifndef PARTIX_BASE_TABLE_H
#define PARTIX_BASE_TABLE_H

#include <stddef.h>

struct table_node {
    struct table_node *next;
};

/* To make an empty table, set `key_size` (in bytes) and zero the rest. */
struct table {
    size_t key_size, count;
    size_t mask;                 /* the number of buckets minus 1 */
    struct table_node **buckets; /* NULL while `only` serves as the one bucket */
    struct table_node *only;
};

void *table_find(struct table *table, const void *key);
void table_add(struct table *table, struct table_node *item);
void table_remove(struct table *table, struct table_node *item);

void table_each(struct table *table, void (*visit)(void *item, void *context), void *context);

/* Empties the table. `visit`, if there is one, may free its item. */
void table_clear(struct table *table, void (*visit)(void *item));

#endif
