/* SPDX-License-Identifier: BSD-3-Clause */
/* Ordinary MPI_Wait calls for wait-instructions.sh, beside many live partitioned requests. */
#include <mpi.h>
#include <stdio.h>

enum { PARTITIONED = 1000, HANDLES = 200, PASSES = 50 };

/* Callgrind counts inside this function. */
__attribute__((noipa)) static void counted_waits(MPI_Request requests[])
{
    for (int i = 0; i < HANDLES; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static MPI_Request partitioned[PARTITIONED];
    static MPI_Request ordinary[HANDLES];
    static char byte;

    MPI_Init(&argc, &argv);
    for (int i = 0; i < PARTITIONED; i++)
        MPI_Psend_init(&byte, 1, 1, MPI_CHAR, 0, i, MPI_COMM_SELF, MPI_INFO_NULL, &partitioned[i]);
    for (int i = 0; i < HANDLES; i++)
        MPI_Recv_init(NULL, 0, MPI_CHAR, 0, i, MPI_COMM_WORLD, &ordinary[i]);

    for (int pass = 0; pass < PASSES; pass++) {
        MPI_Startall(HANDLES, ordinary);
        for (int i = 0; i < HANDLES; i++)
            MPI_Send(NULL, 0, MPI_CHAR, 0, i, MPI_COMM_WORLD);
        /* Every receive is complete before the count begins, so the library does not poll. */
        for (int i = 0, done = 0; i < HANDLES; i += done)
            MPI_Request_get_status(ordinary[i], &done, MPI_STATUS_IGNORE);
        counted_waits(ordinary);
    }
    printf("waits: %d\n", PASSES * HANDLES);

    for (int i = 0; i < HANDLES; i++)
        MPI_Request_free(&ordinary[i]);
    for (int i = 0; i < PARTITIONED; i++)
        MPI_Request_free(&partitioned[i]);
    return MPI_Finalize();
}
