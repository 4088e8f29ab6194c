/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/alone.h"

#include "support/library.h"
#include "support/test.h"

#include <stdio.h>

void alone_begin(void)
{
    CHECK_OK(UNWRAPPED(PMPI_Init)(NULL, NULL));
    CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    static char line[BUFSIZ]; /* given none, a stream that MPI has unbuffered stays so */
    setvbuf(stdout, line, _IOLBF, sizeof line);

    static char message[1 << 16];
    for (int root = 0; root < test_size; root++)
        CHECK_OK(MPI_Bcast(message, sizeof(message), MPI_BYTE, root, MPI_COMM_WORLD));
    test_barrier();
}
