/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/commit.h"

static MPI_Comm alone = MPI_COMM_NULL; /* a private copy of MPI_COMM_SELF that returns errors */

void datatype_check_open(void)
{
    PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone);
    PMPI_Comm_set_errhandler(alone, MPI_ERRORS_RETURN);
}

void datatype_check_close(void)
{
    PMPI_Comm_free(&alone);
}

/* Packing no elements fails exactly when the type is not committed. */
bool datatype_is_committed(MPI_Datatype type)
{
    char byte = 0;
    int position = 0;
    return PMPI_Pack(&byte, 0, type, &byte, 0, &position, alone) == MPI_SUCCESS;
}
