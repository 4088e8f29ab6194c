/* SPDX-License-Identifier: BSD-3-Clause */
/* The initial field, and the result that one thread gets from it with no halos or tiles. */
#ifndef HALO_REFERENCE_H
#define HALO_REFERENCE_H

#include "domain.h"

/* Fills this rank's field. The ghost cells are NaN, so a halo that never comes spoils the result.
 */
void reference_initial_field(const struct domain *domain, const struct geometry *g, double *field);

/* Collective. Rank 0 solves the whole grid; each rank gets its own block, and frees it. */
double *reference_solve(const struct domain *domain, int steps);

/* Collective. Counts the cells of the whole grid that differ from the reference at all. */
long long reference_count_errors(const struct domain *domain, const struct geometry *g,
                                 const double *field, const double *expected);

#endif
