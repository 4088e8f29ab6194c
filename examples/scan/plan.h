/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How one rank's share of a batch is cut up and ordered, for CPU threads and kernels alike.
 *
 * The share is a slice of each row, and a slice is cut into tiles. Neighbouring rows form a group,
 * whose carries are one partition. Each group takes three stages, and three groups are in flight:
 *
 *     stage s    sums the tiles of group s,
 *                relays the carries of group s - 1: waits for them, adds its totals, marks them,
 *                scans the tiles of group s - 2.
 *
 * The tasks of a stage depend on earlier stages only, and so may run in any order. Only the relay
 * waits, and only for the rank before. Rank 0 waits for nobody, so no rank waits for ever.
 */
#ifndef SCAN_PLAN_H
#define SCAN_PLAN_H

#include <partix.h>

#include "scan.h"

#ifdef __CUDACC__
#define SCAN_INLINE static __forceinline__ __host__ __device__
#else
#define SCAN_INLINE static inline
#endif

/* Stages from the sum of a group to its relay, and to its scan. */
enum { RELAY_LAG = 1, SCAN_LAG = 2 };

/* Each tile adds up the sums of those before it in its row, so long slices get longer tiles. */
enum { TILE_GRAIN = 4096, MAX_ROW_TILES = 512 };

struct plan {
    int rows;
    int group_rows; /* the last group may have fewer */
    int groups;
    size_t length;      /* of a slice */
    size_t tile_length; /* the last tile of a slice may be shorter */
    int row_tiles;
};

/* All that the tasks of a run need. Kernels take it by value. */
struct work {
    struct plan plan;
    const scan_value *input;
    scan_value *output;
    scan_value *tile_sums;

    /* One for each row. */
    scan_value *totals;   /* of this rank's slice; zero at the start */
    scan_value *carries;  /* of all earlier slices: the receive buffer */
    scan_value *outgoing; /* the two added: the send buffer */

    MPIX_Prequest receive;
    MPIX_Prequest send;
};

struct range {
    int first;
    int count;
};

struct task {
    bool scans; /* or else sums */
    int row;
    int tile;      /* among all tiles */
    int row_first; /* the first tile of its row */
    size_t offset; /* of its first value */
    size_t length;
};

SCAN_INLINE size_t divide_up(size_t dividend, size_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* The groups depend on `rows` and `most_groups` alone, so all ranks agree on them. */
SCAN_INLINE struct plan plan_create(int rows, size_t length, int most_groups)
{
    struct plan plan;
    plan.rows = rows;
    plan.group_rows = (int)divide_up((size_t)rows, (size_t)most_groups);
    plan.groups = (int)divide_up((size_t)rows, (size_t)plan.group_rows);
    plan.length = length;
    plan.tile_length = TILE_GRAIN * (length / ((size_t)TILE_GRAIN * MAX_ROW_TILES) + 1);
    plan.row_tiles = (int)divide_up(length, plan.tile_length);
    return plan;
}

SCAN_INLINE int stage_count(const struct plan *plan)
{
    return plan->groups + SCAN_LAG;
}

SCAN_INLINE bool is_group(const struct plan *plan, int group)
{
    return group >= 0 && group < plan->groups;
}

/* None for the groups before the first and after the last. */
SCAN_INLINE struct range rows_of(const struct plan *plan, int group)
{
    struct range rows = {0, 0};
    if (is_group(plan, group)) {
        rows.first = group * plan->group_rows;
        rows.count = group + 1 < plan->groups ? plan->group_rows : plan->rows - rows.first;
    }
    return rows;
}

/* The tiles that a stage scans or sums. */
SCAN_INLINE int task_count(const struct plan *plan, int stage)
{
    return (rows_of(plan, stage - SCAN_LAG).count + rows_of(plan, stage).count) * plan->row_tiles;
}

/* The scans come first, while the cache may still hold what their sums read. */
SCAN_INLINE struct task task_at(const struct plan *plan, int stage, int index)
{
    struct range scanned = rows_of(plan, stage - SCAN_LAG);
    int slice = index / plan->row_tiles;
    int place = index % plan->row_tiles;
    size_t start = (size_t)place * plan->tile_length;

    struct task task;
    task.scans = slice < scanned.count;
    task.row = slice + (task.scans ? scanned.first : rows_of(plan, stage).first - scanned.count);
    task.row_first = task.row * plan->row_tiles;
    task.tile = task.row_first + place;
    task.offset = (size_t)task.row * plan->length + start;
    task.length = place + 1 < plan->row_tiles ? plan->tile_length : plan->length - start;
    return task;
}

#endif
