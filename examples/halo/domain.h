/* SPDX-License-Identifier: BSD-3-Clause */
/* The periodic grid, and its division among the ranks. */
#ifndef HALO_DOMAIN_H
#define HALO_DOMAIN_H

#include <mpi.h>

#include "geometry.h"

struct block {
    int start[AXES];
    int cells[AXES];
};

struct domain {
    MPI_Comm comm;
    int rank;
    int rank_count;
    int ranks[AXES];
    int cells[AXES];
    int neighbour[FACES];
    struct block block; /* this rank's */
};

/* Collective. A block is empty where an axis has more ranks than cells. */
struct domain domain_create(const int cells[AXES]);
void domain_destroy(struct domain *domain);

struct block domain_block(const struct domain *domain, int rank);

#endif
