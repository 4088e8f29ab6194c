/* SPDX-License-Identifier: BSD-3-Clause */
/* Names nothing of partix, so only the link flags can bring it in. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    return MPI_Finalize();
}
