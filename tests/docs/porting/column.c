/* SPDX-License-Identifier: BSD-3-Clause */
/* The strided face of docs/porting.md: each rank's last column goes to the next rank's ghosts. */
#include <partix.h>

#include <stdio.h>

enum { BANDS = 4, HEIGHT = 3, ROWS = BANDS * HEIGHT, COLUMNS = 5 };

static int initial(int rank, int y, int x)
{
    return (rank * (ROWS + 2) + y) * (COLUMNS + 2) + x;
}

int main(int argc, char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Info none = MPI_INFO_NULL;
    int rank, size, field[ROWS + 2][COLUMNS + 2], wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    for (int y = 0; y < ROWS + 2; y++)
        for (int x = 0; x < COLUMNS + 2; x++)
            field[y][x] = initial(rank, y, x);

    MPIX_Request r[2];
    MPI_Datatype cell;
    MPI_Type_create_resized(MPI_INT, 0, sizeof field[0], &cell); /* a row apart */
    MPI_Type_commit(&cell);
    MPIX_Precv_init(&field[1][0], 1, ROWS, cell, left, 0, comm, none, &r[0]);
    MPIX_Psend_init(&field[1][COLUMNS], BANDS, HEIGHT, cell, right, 0, comm, none, &r[1]);
    MPI_Type_free(&cell);

    MPIX_Startall(2, r);
    for (int band = 0; band < BANDS; band++)
        MPIX_Pready(band, r[1]);
    MPIX_Waitall(2, r, MPI_STATUSES_IGNORE);

    for (int y = 0; y < ROWS + 2; y++) {
        for (int x = 0; x < COLUMNS + 2; x++) {
            int received = x == 0 && y >= 1 && y <= ROWS;
            wrong += field[y][x] != (received ? initial(left, y, COLUMNS) : initial(rank, y, x));
        }
    }
    if (wrong)
        (void)fprintf(stderr, "rank %d: %d cells are wrong\n", rank, wrong);
    MPIX_Request_free(&r[0]);
    MPIX_Request_free(&r[1]);
    MPI_Finalize();
    return wrong != 0;
}
