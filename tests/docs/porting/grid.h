/* SPDX-License-Identifier: BSD-3-Clause */
/* The problem of docs/porting.md. Each version of it is a solve(), which main.c checks. */
#ifndef PARTIX_TEST_DOCS_GRID_H
#define PARTIX_TEST_DOCS_GRID_H

#include <partix.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ROWS = 6, STRIPS = 8, WIDTH = 64, COLUMNS = STRIPS * WIDTH };
enum { UPWARD, DOWNWARD }; /* tags */

typedef double row[COLUMNS]; /* a field has ROWS + 2: rows 0 and ROWS + 1 are ghosts */

enum { STEPS = 20 };

extern MPI_Comm comm;
extern int up, down;

/* The grid is periodic in both directions. */
PARTIX_INLINE void relax_column(row *to, row *from, int x)
{
    int left = (x + COLUMNS - 1) % COLUMNS, right = (x + 1) % COLUMNS;
    for (int y = 1; y <= ROWS; y++)
        to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][left] + from[y][right]) / 4;
}

static inline void relax_strip(row *to, row *from, int strip)
{
    for (int x = strip * WIDTH; x < (strip + 1) * WIDTH; x++)
        relax_column(to, from, x);
}

/* Takes STEPS steps from fields[0], ghosts included, and leaves the result there. */
void solve(row *fields[2]);

#ifdef __cplusplus
}
#endif

#endif
