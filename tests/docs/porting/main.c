/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks a solve() against a serial run on the whole grid. */
#include "grid.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

MPI_Comm comm;
int up, down;

/* A rank's rows of the whole grid, with their ghosts. */
static void cut(row *field, row *whole, int rank)
{
    int rows = ROWS * test_size;
    for (int y = 0; y < ROWS + 2; y++)
        memcpy(field[y], whole[(rank * ROWS + y - 1 + rows) % rows], sizeof(row));
}

static void step_serially(row *to, row *from)
{
    int rows = ROWS * test_size;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < COLUMNS; x++)
            to[y][x] = (from[(y + rows - 1) % rows][x] + from[(y + 1) % rows][x] +
                        from[y][(x + COLUMNS - 1) % COLUMNS] + from[y][(x + 1) % COLUMNS]) /
                       4;
    }
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_FUNNELED);
    comm = MPI_COMM_WORLD;
    up = (test_rank + test_size - 1) % test_size;
    down = (test_rank + 1) % test_size;

    static row even[DELAY_ROW + 1], odd[DELAY_ROW + 1], expected[ROWS + 2];
    int rows = ROWS * test_size;
    row *whole = calloc(2 * (size_t)rows, sizeof *whole);
    CHECK(whole);
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < COLUMNS; x++)
            whole[y][x] = (y * 7919 + x * x * 31 + x * y) % 1009;
    }
    cut(even, whole, test_rank);
    /* Rank 0 reads its ghosts late, while its neighbours hurry on to the next step. */
    even[DELAY_ROW][0] = odd[DELAY_ROW][0] = test_rank == 0 ? 4e6 : 0;
    solve((row *[]){even, odd});

    for (int step = 0; step < STEPS; step++)
        step_serially(whole + (step + 1) % 2 * rows, whole + step % 2 * rows);
    cut(expected, whole, test_rank);
    for (int y = 0; y < ROWS + 2; y++) {
        for (int x = 0; x < COLUMNS; x++)
            CHECK_MSG(even[y][x] == expected[y][x], "row %d, column %d is %.17g, not %.17g", y, x,
                      even[y][x], expected[y][x]);
    }
    free(whole);
    return test_end();
}
