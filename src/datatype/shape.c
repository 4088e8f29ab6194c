/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/shape.h"

#include <stdlib.h>
#include <string.h>

enum {
    NODE_WORDS = sizeof(struct partix_node) / PARTIX_LAYOUT_WORD,
    HEAD_WORDS = sizeof(struct partix_layout) / PARTIX_LAYOUT_WORD + NODE_WORDS,
    LARGEST_GRAIN = 16,
};

static const struct shape empty;

struct shape shape_fail(struct shape_store *store, enum shape_fault fault)
{
    if (!store->fault)
        store->fault = fault;
    return empty;
}

int64_t shape_multiply(struct shape_store *store, int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        shape_fail(store, SHAPE_OVERFLOW);
    return product;
}

static int64_t add(struct shape_store *store, int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        shape_fail(store, SHAPE_OVERFLOW);
    return sum;
}

static int64_t subtract(struct shape_store *store, int64_t a, int64_t b)
{
    int64_t difference;
    if (__builtin_sub_overflow(a, b, &difference))
        shape_fail(store, SHAPE_OVERFLOW);
    return difference;
}

static int64_t size_of(const struct partix_node *node)
{
    return (int64_t)(node->length * node->count);
}

static bool is_run(const struct partix_node *node)
{
    return node->count == 1 && !node->pieces;
}

static bool reserve(struct shape_store *store, size_t words)
{
    if (words <= store->capacity)
        return true;
    size_t capacity = words > 2 * store->capacity ? words : 2 * store->capacity;
    int64_t *grown = words <= UINT32_MAX ? realloc(store->words, capacity * sizeof *grown) : NULL;
    if (!grown) {
        shape_fail(store, SHAPE_NO_MEMORY);
        return false;
    }
    store->words = grown;
    store->capacity = capacity;
    return true;
}

static unsigned hash(const void *data, size_t words)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)data + i * sizeof word, sizeof word);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (unsigned)(sum >> 56) % SHAPE_RECENT;
}

/* Stores `words` words in the block, or reuses a recent equal copy. Returns their index. */
static uint32_t keep(struct shape_store *store, const void *data, size_t words)
{
    size_t bytes = words * PARTIX_LAYOUT_WORD;
    uint32_t *recent = &store->recent[hash(data, words)];
    if (*recent && *recent + words <= store->used && !memcmp(store->words + *recent, data, bytes))
        return *recent;

    size_t place = store->used ? store->used : HEAD_WORDS;
    if (!reserve(store, place + words))
        return 0;
    memcpy(store->words + place, data, bytes);
    store->used = place + words;
    *recent = (uint32_t)place;
    return *recent;
}

/* The same runs as a node with a count of 1. */
static struct partix_node as_one_copy(struct shape_store *store, struct partix_node node)
{
    if (node.count == 1)
        return node;
    int64_t offset = node.offset;
    node.offset = 0;
    return (struct partix_node){.offset = offset,
                                .length = (uint64_t)size_of(&node),
                                .count = 1,
                                .body = keep(store, &node, NODE_WORDS),
                                .pieces = 1};
}

struct shape shape_run(int64_t length)
{
    if (length <= 0)
        return empty;
    return (struct shape){.node = {.length = (uint64_t)length, .count = 1},
                          .runs = 1,
                          .high = length,
                          .bits = (uint64_t)length};
}

struct shape shape_shift(struct shape_store *store, struct shape shape, int64_t distance)
{
    if (!shape.runs)
        return empty;
    shape.node.offset = add(store, shape.node.offset, distance);
    shape.low = add(store, shape.low, distance);
    shape.high = add(store, shape.high, distance);
    return shape;
}

struct shape shape_repeat(struct shape_store *store, struct shape shape, int64_t count,
                          int64_t stride)
{
    struct partix_node *node = &shape.node;
    if (count <= 0 || !shape.runs)
        return empty;
    if (count == 1)
        return shape;

    int64_t size = shape_multiply(store, size_of(node), count);
    if (is_run(node) && stride == size_of(node))
        return shape_shift(store, shape_run(size), node->offset);

    int64_t *end = stride < 0 ? &shape.low : &shape.high;
    *end = add(store, *end, shape_multiply(store, count - 1, stride));
    shape.runs *= (uint64_t)count;
    shape.bits |= (uint64_t)stride;

    int64_t next;
    bool continues = node->count > 1 && !node->table &&
                     !__builtin_mul_overflow(node->count, node->stride, &next) && next == stride;
    if (!continues) {
        *node = as_one_copy(store, *node);
        node->stride = stride;
    }
    node->count *= (uint64_t)count;
    return shape;
}

/* How many offsets lie exactly `step` after the one before. */
static int64_t count_steps(struct shape_store *store, const int64_t *offsets, int64_t count,
                           int64_t step)
{
    int64_t found = 0;
    for (int64_t i = 1; i < count; i++)
        found += subtract(store, offsets[i], offsets[i - 1]) == step;
    return found;
}

static struct shape scatter_as_list(struct shape_store *store, struct shape shape, int64_t count,
                                    const int64_t *offsets)
{
    struct shape_list list = {0};
    for (int64_t i = 0; i < count; i++)
        shape_append(store, &list, shape_shift(store, shape, offsets[i]));
    return shape_join(store, &list);
}

static struct shape scatter_as_table(struct shape_store *store, struct shape shape, int64_t count,
                                     int64_t *offsets)
{
    int64_t first = offsets[0], least = 0, most = 0;
    shape = shape_shift(store, shape, first);
    for (int64_t i = 0; i < count; i++) {
        offsets[i] = subtract(store, offsets[i], first);
        least = offsets[i] < least ? offsets[i] : least;
        most = offsets[i] > most ? offsets[i] : most;
        shape.bits |= (uint64_t)offsets[i];
    }
    shape_multiply(store, size_of(&shape.node), count);
    shape.low = add(store, shape.low, least);
    shape.high = add(store, shape.high, most);
    shape.runs *= (uint64_t)count;
    shape.node = as_one_copy(store, shape.node);
    shape.node.count = (uint64_t)count;
    shape.node.table = keep(store, offsets, (size_t)count);
    return shape;
}

struct shape shape_scatter(struct shape_store *store, struct shape shape, int64_t count,
                           int64_t *offsets)
{
    if (count <= 0 || !shape.runs)
        return empty;
    int64_t stride = count > 1 ? subtract(store, offsets[1], offsets[0]) : 0;
    if (count_steps(store, offsets, count, stride) == count - 1)
        return shape_shift(store, shape_repeat(store, shape, count, stride), offsets[0]);

    /* A list merges runs that touch, but spends a node where a table spends a word. */
    if (is_run(&shape.node)) {
        int64_t merged = count - count_steps(store, offsets, count, size_of(&shape.node));
        if (merged * NODE_WORDS <= count)
            return scatter_as_list(store, shape, count, offsets);
    }
    return scatter_as_table(store, shape, count, offsets);
}

static bool make_room(struct shape_list *list)
{
    if (list->whole.node.pieces < list->capacity)
        return true;
    size_t capacity = list->capacity ? 2 * list->capacity : 8;
    struct partix_node *grown = realloc(list->pieces, capacity * sizeof *grown);
    if (!grown)
        return false;
    list->pieces = grown;
    list->capacity = capacity;
    return true;
}

void shape_append(struct shape_store *store, struct shape_list *list, struct shape shape)
{
    struct shape *whole = &list->whole;
    struct partix_node piece = shape.node;
    if (!shape.runs || store->fault)
        return;
    if (!make_room(list)) {
        shape_fail(store, SHAPE_NO_MEMORY);
        return;
    }
    if (!whole->runs) {
        *whole = (struct shape){
            .node = {.offset = piece.offset, .count = 1}, .low = shape.low, .high = shape.high};
    }

    piece.offset = subtract(store, piece.offset, whole->node.offset);
    piece.position = whole->node.length;
    whole->node.length = (uint64_t)add(store, size_of(&whole->node), size_of(&piece));
    whole->low = shape.low < whole->low ? shape.low : whole->low;
    whole->high = shape.high > whole->high ? shape.high : whole->high;

    struct partix_node *last = whole->node.pieces ? &list->pieces[whole->node.pieces - 1] : NULL;
    if (last && is_run(last) && is_run(&piece) &&
        add(store, last->offset, size_of(last)) == piece.offset) {
        last->length += piece.length;
        return;
    }
    list->pieces[whole->node.pieces++] = piece;
    whole->runs += shape.runs;
    /* A run may still grow, so its length is counted when the list is joined. */
    whole->bits |= (uint64_t)piece.offset | (is_run(&piece) ? 0 : shape.bits);
}

struct shape shape_join(struct shape_store *store, struct shape_list *list)
{
    struct shape whole = list->whole;
    for (uint64_t i = 0; i < whole.node.pieces; i++)
        whole.bits |= list->pieces[i].length;

    if (whole.node.pieces == 1) {
        whole.node = list->pieces[0];
        whole.node.offset = list->whole.node.offset;
    } else if (whole.node.pieces) {
        whole.node.body = keep(store, list->pieces, whole.node.pieces * NODE_WORDS);
    }
    free(list->pieces);
    return whole;
}

struct partix_layout *shape_finish(struct shape_store *store, struct shape root)
{
    /* Code that walks a layout adds up distances between runs, so check the longest for
     * overflow. */
    subtract(store, root.high, root.low);
    size_t footprint = (store->used ? store->used : HEAD_WORDS) * PARTIX_LAYOUT_WORD;
    struct partix_layout *layout = store->fault ? NULL : realloc(store->words, footprint);
    if (!layout) {
        shape_fail(store, SHAPE_NO_MEMORY);
        free(store->words);
        return NULL;
    }

    uint64_t bits = root.bits | (uint64_t)root.node.offset | LARGEST_GRAIN;
    *layout = (struct partix_layout){.footprint = footprint,
                                     .size = (uint64_t)size_of(&root.node),
                                     .runs = root.runs,
                                     .low = root.low,
                                     .high = root.high,
                                     .grain = bits & -bits};
    memcpy(layout + 1, &root.node, sizeof root.node);
    return layout;
}
