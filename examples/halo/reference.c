/* SPDX-License-Identifier: BSD-3-Clause */
#include "reference.h"

#include <math.h>
#include <stdint.h>

#include "common/example.h"

static size_t volume(const int cells[AXES])
{
    return (size_t)cells[X] * (size_t)cells[Y] * (size_t)cells[Z];
}

/* The index of a row's first cell in a box without ghost cells. The box wraps around. */
static size_t row_index(const int cells[AXES], int y, int z)
{
    size_t wrapped_y = (size_t)((y + cells[Y]) % cells[Y]);
    size_t wrapped_z = (size_t)((z + cells[Z]) % cells[Z]);
    return (wrapped_z * (size_t)cells[Y] + wrapped_y) * (size_t)cells[X];
}

/* Noise in [0, 1), so that no two cells or steps can be confused. */
static double initial_value(size_t index)
{
    uint64_t bits = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

void reference_initial_field(const struct domain *domain, const struct geometry *g, double *field)
{
    const int *start = domain->block.start;

    for (size_t i = 0; i < g->length; i++)
        field[i] = NAN;
    for (int z = 0; z < g->cells[Z]; z++) {
        for (int y = 0; y < g->cells[Y]; y++) {
            size_t row = row_index(domain->cells, start[Y] + y, start[Z] + z);
            for (int x = 0; x < g->cells[X]; x++)
                field[cell_index(g, x, y, z)] = initial_value(row + (size_t)(start[X] + x));
        }
    }
}

static void relax_row(const int cells[AXES], int y, int z, const double *from, double *to)
{
    const double *row = from + row_index(cells, y, z);
    const double *south = from + row_index(cells, y - 1, z);
    const double *north = from + row_index(cells, y + 1, z);
    const double *below = from + row_index(cells, y, z - 1);
    const double *above = from + row_index(cells, y, z + 1);
    double *restrict result = to + row_index(cells, y, z);
    int last = cells[X] - 1;

    result[0] = jacobi(row[last], row[lesser(1, last)], south[0], north[0], below[0], above[0]);
    for (int x = 1; x < last; x++)
        result[x] = jacobi(row[x - 1], row[x + 1], south[x], north[x], below[x], above[x]);
    if (last > 0)
        result[last] =
            jacobi(row[last - 1], row[0], south[last], north[last], below[last], above[last]);
}

static double *solve_whole_grid(const int cells[AXES], int steps)
{
    size_t count = volume(cells);
    double *from = allocate(count, sizeof *from);
    double *to = allocate(count, sizeof *to);

    for (size_t i = 0; i < count; i++)
        from[i] = initial_value(i);
    for (int step = 0; step < steps; step++) {
        for (int z = 0; z < cells[Z]; z++)
            for (int y = 0; y < cells[Y]; y++)
                relax_row(cells, y, z, from, to);
        double *newest = to;
        to = from;
        from = newest;
    }
    free(to);
    return from;
}

static void send_block(const struct domain *domain, const double *grid, int rank)
{
    struct block block = domain_block(domain, rank);
    MPI_Datatype type;

    MPI_Type_create_subarray(AXES, domain->cells, block.cells, block.start, MPI_ORDER_FORTRAN,
                             MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Send(grid, 1, type, rank, 0, domain->comm);
    MPI_Type_free(&type);
}

double *reference_solve(const struct domain *domain, int steps)
{
    size_t count = volume(domain->block.cells);
    double *expected = allocate(count, sizeof *expected);
    MPI_Request request;

    MPI_Irecv(expected, (int)count, MPI_DOUBLE, 0, 0, domain->comm, &request);
    if (domain->rank == 0) {
        double *grid = solve_whole_grid(domain->cells, steps);
        for (int rank = 0; rank < domain->rank_count; rank++)
            send_block(domain, grid, rank);
        free(grid);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return expected;
}

long long reference_count_errors(const struct domain *domain, const struct geometry *g,
                                 const double *field, const double *expected)
{
    long long errors = 0;

    for (int z = 0; z < g->cells[Z]; z++) {
        for (int y = 0; y < g->cells[Y]; y++) {
            for (int x = 0; x < g->cells[X]; x++, expected++) {
                double found = field[cell_index(g, x, y, z)];
                if (found != *expected && errors++ == 0)
                    fprintf(stderr, "halo: rank %d, cell (%d, %d, %d): %.17g, expected %.17g\n",
                            domain->rank, x, y, z, found, *expected);
            }
        }
    }

    long long total;
    MPI_Allreduce(&errors, &total, 1, MPI_LONG_LONG, MPI_SUM, domain->comm);
    return total;
}
