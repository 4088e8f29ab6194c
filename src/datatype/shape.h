/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds a layout from the inside out, keeping it in its simplest form. Knows nothing of MPI. */
#ifndef PARTIX_DATATYPE_SHAPE_H
#define PARTIX_DATATYPE_SHAPE_H

#include <partix/detail/layout.h>

/* Part of a layout: a node that is not stored yet, and what is known of its runs. All zero is the
 * empty shape. */
struct shape {
    struct partix_node node;
    uint64_t runs;
    int64_t low, high; /* every offset lies in [low, high) */
    uint64_t bits; /* bitwise OR of the runs' lengths and distances from the first; gives `grain` */
};

enum shape_fault { SHAPE_OK, SHAPE_OVERFLOW, SHAPE_NO_MEMORY, SHAPE_BAD_TYPE };

enum { SHAPE_RECENT = 32 };

/* The block of memory that becomes the layout. Initialise it to zero. The first fault is kept, and
 * makes later results meaningless but harmless, so only the end result needs a check. */
struct shape_store {
    int64_t *words;
    size_t used, capacity;
    uint32_t recent[SHAPE_RECENT]; /* places in `words` by hash, to share equal bodies */
    enum shape_fault fault;
};

/* Shapes that follow each other in the packed message. Initialise it to zero. */
struct shape_list {
    struct shape whole;
    struct partix_node *pieces;
    size_t capacity;
};

/* Records a fault and returns the empty shape. */
struct shape shape_fail(struct shape_store *store, enum shape_fault fault);

/* Returns a * b, and records a fault if that overflows. */
int64_t shape_multiply(struct shape_store *store, int64_t a, int64_t b);

/* One run at offset 0. */
struct shape shape_run(int64_t length);

struct shape shape_shift(struct shape_store *store, struct shape shape, int64_t distance);

/* `count` copies, `stride` apart. */
struct shape shape_repeat(struct shape_store *store, struct shape shape, int64_t count,
                          int64_t stride);

/* One copy at each of the offsets, which are overwritten. */
struct shape shape_scatter(struct shape_store *store, struct shape shape, int64_t count,
                           int64_t *offsets);

void shape_append(struct shape_store *store, struct shape_list *list, struct shape shape);

/* Returns the list as one shape, and frees the list. */
struct shape shape_join(struct shape_store *store, struct shape_list *list);

/* Returns the layout of `root`, which the caller frees with free(), or NULL after a fault. Either
 * way the store cannot be used again. */
struct partix_layout *shape_finish(struct shape_store *store, struct shape root);

#endif
