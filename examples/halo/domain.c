/* SPDX-License-Identifier: BSD-3-Clause */
#include "domain.h"

/* MPI puts the most ranks in its first dimension. That is Z, whose faces have contiguous lines. */
static int dimension_of(int axis)
{
    return Z - axis;
}

struct domain domain_create(const int cells[AXES])
{
    struct domain domain;
    int dimensions[AXES] = {0, 0, 0};
    const int periodic[AXES] = {1, 1, 1};

    MPI_Comm_size(MPI_COMM_WORLD, &domain.rank_count);
    MPI_Dims_create(domain.rank_count, AXES, dimensions);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, dimensions, periodic, 0, &domain.comm);
    MPI_Comm_rank(domain.comm, &domain.rank);

    for (int axis = X; axis < AXES; axis++) {
        int low_face = 2 * axis;
        domain.ranks[axis] = dimensions[dimension_of(axis)];
        domain.cells[axis] = cells[axis];
        MPI_Cart_shift(domain.comm, dimension_of(axis), 1, &domain.neighbour[low_face],
                       &domain.neighbour[opposite_face(low_face)]);
    }
    domain.block = domain_block(&domain, domain.rank);
    return domain;
}

void domain_destroy(struct domain *domain)
{
    MPI_Comm_free(&domain->comm);
}

struct block domain_block(const struct domain *domain, int rank)
{
    struct block block;
    int coordinates[AXES];

    MPI_Cart_coords(domain->comm, rank, AXES, coordinates);
    for (int axis = X; axis < AXES; axis++) {
        int position = coordinates[dimension_of(axis)];
        int each = domain->cells[axis] / domain->ranks[axis];
        int left_over = domain->cells[axis] % domain->ranks[axis];
        block.start[axis] = position * each + lesser(position, left_over);
        block.cells[axis] = each + (position < left_over ? 1 : 0);
    }
    return block;
}
