/* SPDX-License-Identifier: BSD-3-Clause */
#include "geometry.h"

/* In doubles. Rows start on 128-byte boundaries, so that a warp's accesses coalesce. */
enum { ROW_ALIGNMENT = 16 };

static int divide_up(int dividend, int divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static void lay_out_cells(struct geometry *g)
{
    g->stride[X] = 1;
    g->stride[Y] = (ptrdiff_t)divide_up(g->cells[X] + 2, ROW_ALIGNMENT) * ROW_ALIGNMENT;
    g->stride[Z] = g->stride[Y] * (g->cells[Y] + 2);
    g->origin = g->stride[Z] + g->stride[Y];
    g->length = (size_t)(g->stride[Z] * (g->cells[Z] + 2));
}

static void lay_out_tiles(struct geometry *g, const int tile[AXES])
{
    int interior = 1;
    g->tile_count = 1;
    for (int axis = X; axis < AXES; axis++) {
        g->tile[axis] = lesser(tile[axis], g->cells[axis]);
        g->tiles[axis] = divide_up(g->cells[axis], g->tile[axis]);
        g->tile_count *= g->tiles[axis];
        interior *= g->tiles[axis] - lesser(g->tiles[axis], 2);
    }
    g->boundary_tile_count = g->tile_count - interior;
}

static void lay_out_faces(struct geometry *g, int partition_bytes)
{
    for (int face = 0; face < FACES; face++) {
        int axis = face / 2;
        int line_length = g->cells[line_axis(axis)];
        int line_count = g->cells[stack_axis(axis)];

        /* Half a tile's depth, so that two warps of a block can copy a face side by side. */
        int lines = lesser(g->tile[stack_axis(axis)] / 2,
                           partition_bytes / (int)sizeof(double) / line_length);
        if (lines == 0)
            lines = 1;
        /* MPI's partitions are all of one size. */
        while (line_count % lines != 0)
            lines--;

        g->lines[axis] = lines;
        g->partitions[axis] = line_count / lines;
        g->packed[face + 1] = g->packed[face] + (size_t)line_length * (size_t)line_count;
    }
}

struct geometry geometry_create(const int cells[AXES], const int tile[AXES], int partition_bytes)
{
    struct geometry g = {.cells = {cells[X], cells[Y], cells[Z]}};
    lay_out_cells(&g);
    lay_out_tiles(&g, tile);
    lay_out_faces(&g, partition_bytes);
    return g;
}
