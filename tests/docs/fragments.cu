/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives the manual's fragments what they need to compile. Nothing calls these. */
#include <partix-mpi.h>

__global__ void produce(double *, MPIX_Prequest)
{
}

void standard_names(double *buffer, int partitions, int count, int peer, int tag, MPI_Comm comm)
{
    MPI_Request request;
    MPIX_Prequest prequest;
    MPI_Psend_init(buffer, partitions, count, MPI_DOUBLE, peer, tag, comm, MPI_INFO_NULL, &request);
    MPIX_Prequest_create(partix_request_from_mpi(request), &prequest);
    MPI_Start(&request);
    produce<<<partitions, 256>>>(buffer, prequest);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

__global__ void stencil(double *, const MPIX_Prequest *)
{
}

void gpu_streams(MPIX_Request requests[], const MPIX_Prequest *prequests, double *field, int blocks,
                 int threads, cudaStream_t stream)
{
    MPIX_Pstart_enqueue(12, requests, stream);
    stencil<<<blocks, threads, 0, stream>>>(field, prequests);
    MPIX_Pwait_enqueue(12, requests, stream);
}
