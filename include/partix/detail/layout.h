/* SPDX-License-Identifier: BSD-3-Clause */
/* A flattened datatype, and how the host and kernels find a position in it. Not a public API. */
#ifndef PARTIX_DETAIL_LAYOUT_H
#define PARTIX_DETAIL_LAYOUT_H

#include <partix/detail/compiler.h>

/* Maps positions in the packed message to offsets from the buffer's address. It is one block with
 * no pointers, so a plain copy takes it to a peer or a device. Its nodes follow this header. */
struct partix_layout {
    uint64_t footprint; /* bytes of this block, nodes included; a multiple of 8 */
    uint64_t size;      /* bytes of the packed message */
    uint64_t runs;     /* contiguous runs; 1 if the whole message is one run at `low`, 0 if empty */
    int64_t low, high; /* every offset lies in [low, high) */
    uint64_t grain;    /* a power of two, up to 16, that divides each run's offset and length */
};

/* A buffer and its datatype. If `layout` is null, the message is contiguous at `base`. */
struct partix_buffer {
    char *base;
    const struct partix_layout *layout;
};

/* `repeat` runs of `length` bytes, `stride` apart, that are consecutive in the packed message. */
struct partix_span {
    int64_t offset;
    uint64_t length;
    uint64_t repeat;
    int64_t stride;
};

/* `count` copies of a body, which is either one run or a sequence of child nodes, called its
 * pieces. The root follows the layout's header. Nodes may share pieces. Only the root can be
 * empty. */
struct partix_node {
    int64_t offset;    /* of the first run, from the first run of the body that holds this node */
    uint64_t position; /* of the first byte, in that body's packed bytes */
    uint64_t length;   /* packed bytes of one copy */
    uint64_t count;
    int64_t stride;  /* from one copy to the next, unless there is a table */
    uint32_t table;  /* where the list of each copy's distance from the first is; 0 if none */
    uint32_t body;   /* where the array of pieces is */
    uint64_t pieces; /* 0 if the body is one run */
};

/* The unit of `table` and `body`, which are offsets from the start of the layout. */
#define PARTIX_LAYOUT_WORD sizeof(int64_t)

PARTIX_INLINE const struct partix_node *partix_layout_root(const struct partix_layout *layout)
{
    return (const struct partix_node *)(layout + 1);
}

PARTIX_INLINE const int64_t *partix_node_table(const struct partix_layout *layout,
                                               const struct partix_node *node)
{
    return (const int64_t *)layout + node->table;
}

PARTIX_INLINE const struct partix_node *partix_node_pieces(const struct partix_layout *layout,
                                                           const struct partix_node *node)
{
    return (const struct partix_node *)((const int64_t *)layout + node->body);
}

/* bytes / length, by the cheaper 32-bit division where possible. */
PARTIX_INLINE uint64_t partix_whole_copies(uint64_t bytes, uint64_t length)
{
    if (bytes < length)
        return 0;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no run or body is empty. */
    return bytes >> 32 ? bytes / length : (uint32_t)bytes / (uint32_t)length;
}

/* The distance from a node's first copy to another. */
PARTIX_INLINE int64_t partix_node_distance(const struct partix_layout *layout,
                                           const struct partix_node *node, uint64_t copy)
{
    return node->table ? partix_node_table(layout, node)[copy] : (int64_t)copy * node->stride;
}

/* Finds the piece that holds a position of the node's body, by binary search. */
PARTIX_INLINE const struct partix_node *partix_node_piece_at(const struct partix_layout *layout,
                                                             const struct partix_node *node,
                                                             uint64_t position)
{
    const struct partix_node *piece = partix_node_pieces(layout, node);
    PARTIX_ROLLED
    for (uint32_t left = (uint32_t)node->pieces; left > 1; left -= left / 2) {
        if (piece[left / 2].position <= position)
            piece += left / 2;
    }
    return piece;
}

/* The span that begins at `position`, which must be below the layout's size. If the position is
 * inside a run, the span is the rest of that run. */
PARTIX_INLINE struct partix_span partix_layout_locate(const struct partix_layout *layout,
                                                      uint64_t position)
{
    const struct partix_node *node = partix_layout_root(layout);
    int64_t offset = 0;
    for (;;) {
        uint64_t copy = partix_whole_copies(position, node->length);
        position -= copy * node->length;
        offset += node->offset + partix_node_distance(layout, node, copy);
        if (!node->pieces) {
            struct partix_span span = {offset + (int64_t)position, node->length - position,
                                       position || node->table ? 1 : node->count - copy,
                                       node->stride};
            return span;
        }
        node = partix_node_piece_at(layout, node, position);
        position -= node->position;
    }
}

#endif
