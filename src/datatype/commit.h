/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells whether a datatype has been committed, for which MPI has no query. */
#ifndef PARTIX_DATATYPE_COMMIT_H
#define PARTIX_DATATYPE_COMMIT_H

#include <mpi.h>
#include <stdbool.h>

/* Make and free the private communicator that the check needs. */
void datatype_check_open(void);
void datatype_check_close(void);

bool datatype_is_committed(MPI_Datatype type);

#endif
