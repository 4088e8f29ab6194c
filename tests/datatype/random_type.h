/* SPDX-License-Identifier: BSD-3-Clause */
/* Random nested datatypes, from every constructor. A seed always gives the same type. */
#ifndef PARTIX_TEST_RANDOM_TYPE_H
#define PARTIX_TEST_RANDOM_TYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct type_source {
    uint64_t state;
    MPI_Datatype basic; /* the only basic type to use, or MPI_DATATYPE_NULL for a mixture */
    int largest;        /* bound on a type's size in bytes */
    bool may_overlap;   /* if false, an array of the type can be received into */
};

/* A number from `low` to `high`, inclusive. */
int random_between(struct type_source *source, int low, int high);

/* A committed type of up to `depth` nested constructors, for MPI_Type_free. It may be empty. */
MPI_Datatype random_type(struct type_source *source, int depth);

/* Runs the check with `count` seeds, or only with the one that TEST_SEED names. */
void for_each_seed(int count, void (*check)(uint64_t seed));

#endif
