/* SPDX-License-Identifier: BSD-3-Clause */
/* As fragments.cu, for <mpi-acx.h>, whose macros would change what the other fragments mean. */
#include <mpi-acx.h>

void ring(double *in, const double *out, int n, int previous, int next, cudaStream_t stream)
{
    MPIX_Request requests[2];
    MPIX_Irecv_enqueue(in, n, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, &requests[0],
                       MPIX_QUEUE_CUDA_STREAM, &stream);
    MPIX_Isend_enqueue(out, n, MPI_DOUBLE, next, 0, MPI_COMM_WORLD, &requests[1],
                       MPIX_QUEUE_CUDA_STREAM, &stream);
    MPIX_Waitall_enqueue(2, requests, MPI_STATUSES_IGNORE, MPIX_QUEUE_CUDA_STREAM, &stream);
}
