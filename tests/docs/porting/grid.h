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

/* The test gives each field one more row. Its first cell says how long relax_interior dawdles. */
enum { DELAY_ROW = ROWS + 2 };

/* The grid is periodic in both directions. */
PARTIX_INLINE double relaxed(const volatile row *from, int y, int x)
{
    int left = (x + COLUMNS - 1) % COLUMNS, right = (x + 1) % COLUMNS;
    return (from[y - 1][x] + from[y + 1][x] + from[y][left] + from[y][right]) / 4;
}

PARTIX_INLINE void relax_boundary(row *to, row *from, int x)
{
    to[1][x] = relaxed(from, 1, x);
    to[ROWS][x] = relaxed(from, ROWS, x);
}

/* Ends with a late read of the ghosts, as a fused residual would. If they have changed since
 * relax_boundary read them, the difference spoils the result. */
PARTIX_INLINE void relax_interior(row *to, row *from, int x)
{
    for (int y = 2; y < ROWS; y++)
        to[y][x] = relaxed(from, y, x);
    for (volatile double left = x == COLUMNS - 1 ? from[DELAY_ROW][0] : 0; left > 0;)
        left = left - 1;
    to[2][x] += (relaxed(from, 1, x) - to[1][x]) + (relaxed(from, ROWS, x) - to[ROWS][x]);
}

static inline void relax_strip_boundary(row *to, row *from, int strip)
{
    for (int x = strip * WIDTH; x < (strip + 1) * WIDTH; x++)
        relax_boundary(to, from, x);
}

static inline void relax_strip_interior(row *to, row *from, int strip)
{
    for (int x = strip * WIDTH; x < (strip + 1) * WIDTH; x++)
        relax_interior(to, from, x);
}

static inline void relax_strip(row *to, row *from, int strip)
{
    relax_strip_boundary(to, from, strip);
    relax_strip_interior(to, from, strip);
}

/* Takes STEPS steps from fields[0], ghosts included, and leaves the result there. */
void solve(row *fields[2]);

#ifdef __cplusplus
}
#endif

#endif
