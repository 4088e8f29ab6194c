/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The shape of one rank's subdomain, for CPU threads and kernels alike.
 *
 * A field is a box of cells inside one layer of ghost cells. The box is computed in tiles. Each of
 * its six faces is a message made of lines of cells, and a few neighbouring lines are a partition.
 */
#ifndef HALO_GEOMETRY_H
#define HALO_GEOMETRY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __CUDACC__
#define HALO_INLINE static __forceinline__ __host__ __device__
#else
#define HALO_INLINE static inline
#endif

/* Face 2 * axis is at the low end of the axis, and face 2 * axis + 1 at its high end. */
enum { X, Y, Z, AXES, FACES = 2 * AXES };

enum layer { SURFACE, GHOSTS };

struct geometry {
    int cells[AXES];
    ptrdiff_t stride[AXES];
    ptrdiff_t origin; /* index of cell (0, 0, 0) */
    size_t length;    /* of a field, in doubles */

    int tile[AXES];  /* cells in a full tile */
    int tiles[AXES]; /* the last may be partial */
    int tile_count;
    int boundary_tile_count;

    int lines[AXES];      /* in a partition of the two faces of this axis */
    int partitions[AXES]; /* in each of those faces */

    size_t packed[FACES + 1]; /* where each face starts when all are packed end to end */
};

/* The cells from low up to, but not including, high. */
struct tile {
    int low[AXES];
    int high[AXES];
};

/* A partition that a tile has cells in, and how many tiles do. */
struct share {
    int face;
    int partition;
    int contributors;
};

/* Marks the place for work that follows a tile's marks, such as a residual. That work may still
 * read the ghost cells of the step before. The tests define this macro to read them late. */
#ifndef AFTER_MARKS
#define AFTER_MARKS(geometry, tile, fields, step) (void)0
#endif

/* Sums only, then one product: no compiler can fuse them, so CPU and GPU agree to the last bit. */
HALO_INLINE double jacobi(double west, double east, double south, double north, double below,
                          double above)
{
    return (((west + east) + (south + north)) + (below + above)) * (1.0 / 6);
}

HALO_INLINE double jacobi_at(const struct geometry *g, const double *cell)
{
    return jacobi(cell[-1], cell[1], cell[-g->stride[Y]], cell[g->stride[Y]], cell[-g->stride[Z]],
                  cell[g->stride[Z]]);
}

HALO_INLINE int lesser(int a, int b)
{
    return a < b ? a : b;
}

HALO_INLINE int opposite_face(int face)
{
    return face ^ 1;
}

/* The lines of a face run along the first of these axes and are stacked along the second. */
HALO_INLINE int line_axis(int axis)
{
    return axis == X ? Y : X;
}

HALO_INLINE int stack_axis(int axis)
{
    return axis == Z ? Y : Z;
}

HALO_INLINE ptrdiff_t cell_index(const struct geometry *g, int x, int y, int z)
{
    return g->origin + x + y * g->stride[Y] + z * g->stride[Z];
}

/* The index of the first cell in a line of a face. */
HALO_INLINE ptrdiff_t line_index(const struct geometry *g, int face, enum layer layer, int line)
{
    int axis = face / 2;
    int outward = layer == GHOSTS ? 1 : 0;
    int position = face % 2 == 0 ? -outward : g->cells[axis] - 1 + outward;
    return g->origin + position * g->stride[axis] + line * g->stride[stack_axis(axis)];
}

/* Numbers the tiles so that those on the boundary come first, and their partitions travel while
 * the interior is computed. It peels the two end layers off each axis in turn. */
HALO_INLINE struct tile tile_at(const struct geometry *g, int index)
{
    int first[AXES] = {0, 0, 0};
    int pitch[AXES] = {1, 1, 1};
    int count[AXES] = {g->tiles[X], g->tiles[Y], g->tiles[Z]};
    bool found = false;

    for (int axis = Z; axis >= X; axis--) {
        if (found)
            continue;
        int ends = lesser(count[axis], 2);
        int in_ends = ends * count[line_axis(axis)] * count[stack_axis(axis)];
        found = index < in_ends;
        if (found) {
            pitch[axis] = count[axis] - 1;
            count[axis] = ends;
        } else {
            index -= in_ends;
            first[axis] = 1;
            count[axis] -= ends;
        }
    }

    struct tile tile;
    for (int axis = X; axis < AXES; axis++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the layer that holds a tile has some. */
        tile.low[axis] = (first[axis] + index % count[axis] * pitch[axis]) * g->tile[axis];
        tile.high[axis] = lesser(tile.low[axis] + g->tile[axis], g->cells[axis]);
        index /= count[axis];
    }
    return tile;
}

/* Finds a tile's share number `index`, or returns false past the last. The tile reads the ghost
 * cells of the same partitions. */
HALO_INLINE bool tile_share(const struct geometry *g, const struct tile *tile, int index,
                            struct share *share)
{
    for (int axis = X; axis < AXES; axis++) {
        int at_low = tile->low[axis] == 0 ? 1 : 0;
        int at_high = tile->high[axis] == g->cells[axis] ? 1 : 0;
        if (at_low + at_high == 0)
            continue;

        int stack = stack_axis(axis);
        int lines = g->lines[axis];
        int first = tile->low[stack] / lines;
        int per_face = (tile->high[stack] - 1) / lines - first + 1;
        if (index >= (at_low + at_high) * per_face) {
            index -= (at_low + at_high) * per_face;
            continue;
        }

        bool second = index >= per_face;
        share->face = 2 * axis + (second || !at_low ? 1 : 0);
        share->partition = first + (second ? index - per_face : index);
        int line = share->partition * lines;
        int depth = axis == Z ? g->tile[Y] : g->tile[Z]; /* g->tile[stack] crashes nvcc 12.0 */
        int stacked = (line + lines - 1) / depth - line / depth + 1;
        share->contributors = stacked * g->tiles[line_axis(axis)];
        return true;
    }
    return false;
}

/* Finds number `index` among the partitions of all faces, or returns false past the last. */
HALO_INLINE bool face_partition(const struct geometry *g, int index, int *face, int *partition)
{
    for (*face = 0; *face < FACES; ++*face) {
        *partition = index;
        index -= g->partitions[*face / 2];
        if (index < 0)
            return true;
    }
    return false;
}

/* Lays out a subdomain. A partition has at most `partition_bytes`, unless one line has more. */
struct geometry geometry_create(const int cells[AXES], const int tile[AXES], int partition_bytes);

#endif
