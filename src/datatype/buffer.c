/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/buffer.h"

#include "base/bytes.h"
#include "base/util.h"
#include "datatype/buffer_runs.h"

enum {
    /* Copies of a body of up to SHORT_BODY bytes are moved BATCH at a time, piece by piece, so that
     * each inner loop has runs of one length. */
    SHORT_BODY = 256,
    BATCH = 32,
    /* Below this many bytes, locating a span in two layouts costs more than copying it twice. */
    SHORT_STEP = 256,
    BOUNCE = 4096,         /* bytes of the stack buffer in copy_between_layouts */
    ACROSS_BOUNCE = 16384, /* and of that in buffer_pack_across */
};

/* A copy between a layout and packed bytes. See partix/detail/layout.h for nodes and bodies. */
struct walk {
    const struct partix_layout *layout;
    bool packs;
};

/* Adds as integers, because with MPI_BOTTOM the base is null and the offset is an address. */
static char *address(struct partix_buffer buffer, int64_t offset)
{
    return (char *)((uintptr_t)buffer.base + (uintptr_t)offset);
}

static bool is_contiguous(struct partix_buffer buffer)
{
    return !buffer.layout || buffer.layout->runs <= 1;
}

static char *contiguous_address(struct partix_buffer buffer, uint64_t position)
{
    return address(buffer, (buffer.layout ? buffer.layout->low : 0) + (int64_t)position);
}

static bool is_run(const struct partix_node *node)
{
    return node->count == 1 && !node->pieces;
}

static inline void walk_run(struct walk walk, char *memory, char *packed, uint64_t length)
{
    runs_copy_one(walk.packs ? packed : memory, walk.packs ? memory : packed, length);
}

static void walk_runs(struct walk walk, struct runs memory, struct runs packed, uint64_t length,
                      uint64_t count)
{
    runs_copy(walk.packs ? packed : memory, walk.packs ? memory : packed, length, count);
}

static void walk_copies(struct walk walk, const struct partix_node *node, char *memory,
                        char *packed, uint64_t first, uint64_t count);

/* Moves whole pieces of the body whose first run is at `memory`. Returns the new `packed`. */
static char *walk_pieces(struct walk walk, const struct partix_node *piece,
                         const struct partix_node *end, char *memory, char *packed)
{
    for (; piece < end; piece++) {
        uint64_t size = piece->length * piece->count;
        if (is_run(piece))
            walk_run(walk, memory + piece->offset, packed, size);
        else
            walk_copies(walk, piece, memory + piece->offset, packed, 0, piece->count);
        packed += size;
    }
    return packed;
}

/* Moves whole copies of a short body, the first at `memory`, for a node with no table. */
static void walk_batch(struct walk walk, const struct partix_node *node, char *memory, char *packed,
                       uint64_t count)
{
    const struct partix_node *piece = partix_node_pieces(walk.layout, node);
    for (const struct partix_node *end = piece + node->pieces; piece < end; piece++) {
        if (piece->pieces) {
            for (uint64_t i = 0; i < count; i++)
                walk_copies(walk, piece, memory + (int64_t)i * node->stride + piece->offset,
                            packed + i * node->length + piece->position, 0, piece->count);
            continue;
        }
        for (uint64_t i = 0; i < piece->count; i++) {
            int64_t offset = piece->offset + partix_node_distance(walk.layout, piece, i);
            uint64_t position = piece->position + i * piece->length;
            walk_runs(walk, (struct runs){memory + offset, node->stride},
                      (struct runs){packed + position, (int64_t)node->length}, piece->length,
                      count);
        }
    }
}

/* Moves whole copies [first, first + count) of the node whose first run is at `memory`. */
static void walk_copies(struct walk walk, const struct partix_node *node, char *memory,
                        char *packed, uint64_t first, uint64_t count)
{
    const uint64_t length = node->length;
    if (!node->pieces && node->table) {
        const int64_t *offsets = partix_node_table(walk.layout, node) + first;
        if (walk.packs)
            runs_gather(packed, memory, offsets, length, count);
        else
            runs_scatter(memory, offsets, packed, length, count);
    } else if (!node->pieces) {
        walk_runs(walk, (struct runs){memory + (int64_t)first * node->stride, node->stride},
                  (struct runs){packed, (int64_t)length}, length, count);
    } else if (length <= SHORT_BODY && !node->table && count >= BATCH / 4) {
        for (uint64_t i = 0; i < count; i += BATCH)
            walk_batch(walk, node, memory + (int64_t)(first + i) * node->stride,
                       packed + i * length, min_u64(count - i, BATCH));
    } else {
        const struct partix_node *pieces = partix_node_pieces(walk.layout, node);
        for (uint64_t i = first; i < first + count; i++)
            packed = walk_pieces(walk, pieces, pieces + node->pieces,
                                 memory + partix_node_distance(walk.layout, node, i), packed);
    }
}

static void walk_node(struct walk walk, const struct partix_node *node, char *memory, char *packed,
                      uint64_t position, uint64_t bytes);

/* Moves part of one copy of a node's body, whose first run is at `memory`. */
static void walk_body(struct walk walk, const struct partix_node *node, char *memory, char *packed,
                      uint64_t position, uint64_t bytes)
{
    if (!node->pieces) {
        walk_run(walk, memory + position, packed, bytes);
        return;
    }
    const uint64_t end = position + bytes;
    const struct partix_node *first = partix_node_piece_at(walk.layout, node, position);
    const struct partix_node *last = partix_node_piece_at(walk.layout, node, end - 1);
    uint64_t head = first == last ? bytes : first[1].position - position;
    walk_node(walk, first, memory + first->offset, packed, position - first->position, head);
    if (first != last) {
        packed = walk_pieces(walk, first + 1, last, memory, packed + head);
        walk_node(walk, last, memory + last->offset, packed, 0, end - last->position);
    }
}

/* Moves any range of the node whose first run is at `memory`. */
static void walk_node(struct walk walk, const struct partix_node *node, char *memory, char *packed,
                      uint64_t position, uint64_t bytes)
{
    uint64_t copy = partix_whole_copies(position, node->length);
    position -= copy * node->length;
    if (position) {
        uint64_t head = min_u64(bytes, node->length - position);
        walk_body(walk, node, memory + partix_node_distance(walk.layout, node, copy++), packed,
                  position, head);
        packed += head;
        bytes -= head;
    }
    uint64_t whole = partix_whole_copies(bytes, node->length), done = whole * node->length;
    if (whole)
        walk_copies(walk, node, memory, packed, copy, whole);
    if (done < bytes)
        walk_body(walk, node, memory + partix_node_distance(walk.layout, node, copy + whole),
                  packed + done, 0, bytes - done);
}

static inline void walk_buffer(struct partix_buffer buffer, bool packs, char *packed,
                               uint64_t position, uint64_t bytes)
{
    struct walk walk = {buffer.layout, packs};
    if (is_contiguous(buffer)) {
        walk_run(walk, contiguous_address(buffer, position), packed, bytes);
    } else if (bytes) {
        const struct partix_node *root = partix_layout_root(buffer.layout);
        walk_node(walk, root, address(buffer, root->offset), packed, position, bytes);
    }
}

void buffer_pack(void *packed, struct partix_buffer from, uint64_t position, uint64_t bytes)
{
    walk_buffer(from, true, packed, position, bytes);
}

void buffer_unpack(struct partix_buffer to, const void *packed, uint64_t position, uint64_t bytes)
{
    walk_buffer(to, false, (char *)packed, position, bytes);
}

/* Each run written straight to `packed` would wait for the other core to give up its cache lines.
 * Packing into a local buffer and making one long copy pays that wait once. */
void buffer_pack_across(void *packed, struct partix_buffer from, uint64_t position, uint64_t bytes)
{
    _Alignas(CACHE_LINE) char bounce[ACROSS_BOUNCE];
    for (uint64_t done = 0, step; done < bytes; done += step) {
        step = min_u64(bytes - done, sizeof bounce);
        buffer_pack(bounce, from, position + done, step);
        copy_across((char *)packed + done, bounce, step);
    }
}

/* Recasts a span as runs of `length`, which is at most the span's own run length. */
static struct partix_span cut_span(struct partix_span span, uint64_t length)
{
    if (span.length == length)
        return span;
    return (struct partix_span){span.offset, length, partix_whole_copies(span.length, length),
                                (int64_t)length};
}

/* Copies as far as both layouts stay regular, and returns how far that was. */
static uint64_t copy_spans(struct partix_buffer to, struct partix_buffer from, uint64_t position,
                           uint64_t bytes)
{
    struct partix_span target = partix_layout_locate(to.layout, position);
    struct partix_span source = partix_layout_locate(from.layout, position);
    uint64_t length = min_u64(bytes, min_u64(target.length, source.length));
    target = cut_span(target, length);
    source = cut_span(source, length);
    uint64_t count =
        min_u64(partix_whole_copies(bytes, length), min_u64(target.repeat, source.repeat));
    runs_copy((struct runs){address(to, target.offset), target.stride},
              (struct runs){address(from, source.offset), source.stride}, length, count);
    return length * count;
}

__attribute__((noinline)) static void copy_between_layouts(struct partix_buffer to,
                                                           struct partix_buffer from,
                                                           uint64_t position, uint64_t bytes)
{
    /* Switch to the bounce buffer only after two short steps. A single one may be just the rest of
     * a run, with a long regular stretch after it. */
    int short_steps = 0;
    while (bytes) {
        uint64_t step;
        if (short_steps < 2) {
            step = copy_spans(to, from, position, bytes);
            short_steps = step < SHORT_STEP ? short_steps + 1 : 0;
        } else {
            _Alignas(CACHE_LINE) char bounce[BOUNCE];
            step = min_u64(bytes, sizeof bounce);
            buffer_pack(bounce, from, position, step);
            buffer_unpack(to, bounce, position, step);
            short_steps = 0;
        }
        position += step;
        bytes -= step;
    }
}

void buffer_copy(struct partix_buffer to, struct partix_buffer from, uint64_t position,
                 uint64_t bytes)
{
    if (is_contiguous(to))
        buffer_pack(contiguous_address(to, position), from, position, bytes);
    else if (is_contiguous(from))
        buffer_unpack(to, contiguous_address(from, position), position, bytes);
    else
        copy_between_layouts(to, from, position, bytes);
}
