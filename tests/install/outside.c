/* SPDX-License-Identifier: BSD-3-Clause */
/* MPIX_Init before MPI_Init and after MPI_Finalize returns an error. */
#include <partix.h>

int main(int argc, char **argv)
{
    int before = MPIX_Init();
    MPI_Init(&argc, &argv);
    MPI_Finalize();
    return before == MPI_ERR_OTHER && MPIX_Init() == MPI_ERR_OTHER ? 0 : 1;
}
