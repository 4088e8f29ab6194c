/* SPDX-License-Identifier: BSD-3-Clause */
/* The code that docs/mpi-acx.md shows. */
#include "cases.h"

static void shift(const double *out, double *in, int n)
{
    MPIX_Request requests[2];
    MPIX_Irecv_enqueue(in, n, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, &requests[0],
                       MPIX_QUEUE_CUDA_STREAM, &stream);
    MPIX_Isend_enqueue(out, n, MPI_DOUBLE, next, 0, MPI_COMM_WORLD, &requests[1],
                       MPIX_QUEUE_CUDA_STREAM, &stream);
    MPIX_Waitall_enqueue(2, requests, MPI_STATUSES_IGNORE, MPIX_QUEUE_CUDA_STREAM, &stream);
}

void example(void)
{
    struct area out = area_open(DEVICE, 80), in = area_open(DEVICE, 80);
    test_fill(out.image, 0, out.size, test_rank);
    area_upload(&out);
    shift((double *)out.data, (double *)in.data, 10);
    area_download(&in);
    synchronize();
    CHECK_PAYLOAD(in.image, 0, in.size, previous);
    area_close(&out);
    area_close(&in);
}
