/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovers the constructor call that made an MPI datatype. */
#ifndef PARTIX_DATATYPE_CONTENTS_H
#define PARTIX_DATATYPE_CONTENTS_H

#include <mpi.h>
#include <stdint.h>

#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1)
#define CONTENTS_HAVE_VALUE_INDEX
#endif

struct contents {
    int combiner;
    /* The constructor's numeric arguments, in the order of its signature. The int and large-count
     * forms of a constructor give the same list. */
    int64_t *numbers;
    MPI_Datatype *types;
    MPI_Count type_count;
};

/* Returns MPI_SUCCESS, MPI_ERR_TYPE or MPI_ERR_NO_MEM. A basic type, named or chosen by Fortran
 * precision, comes back as MPI_COMBINER_NAMED with no arguments. */
int contents_get(MPI_Datatype type, struct contents *contents);

/* Frees the lists of a successful call, and the handles that MPI made for them. */
void contents_free(struct contents *contents);

#endif
