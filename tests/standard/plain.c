/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that knows nothing of partix, for LD_PRELOAD. */
#include "ring.h"

int main(int argc, char **argv)
{
    MPI_Comm duplicate;
    MPI_Comm split;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &duplicate);
    MPI_Comm_split(duplicate, 0, 0, &split);
    ring_exchange(split, NULL);
    MPI_Comm_free(&split);
    MPI_Comm_free(&duplicate);
    return MPI_Finalize();
}
