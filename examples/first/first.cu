/* SPDX-License-Identifier: BSD-3-Clause */
#include <partix.h>
#include <stdio.h>

constexpr int BLOCKS = 8, THREADS = 256, N = BLOCKS * THREADS;

__global__ void fill(int *data, int rank, MPIX_Prequest send)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    data[i] = rank * N + i;
    MPIX_Pready_block(blockIdx.x, send); /* leaves while the other blocks still run */
}

int main(int argc, char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    int rank, size, *data, received[N], wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    cudaError_t error = cudaMalloc((void **)&data, sizeof received);
    if (error != cudaSuccess) {
        fprintf(stderr, "first: needs a GPU: %s\n", cudaGetErrorString(error));
        MPI_Finalize();
        return 77;
    }

    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPIX_Request requests[2];
    MPIX_Prequest send;
    MPIX_Precv_init(received, 1, N, MPI_INT, previous, 0, comm, MPI_INFO_NULL, &requests[0]);
    MPIX_Psend_init(data, BLOCKS, THREADS, MPI_INT, next, 0, comm, MPI_INFO_NULL, &requests[1]);
    MPIX_Prequest_create(requests[1], &send);

    MPIX_Startall(2, requests);
    fill<<<BLOCKS, THREADS>>>(data, rank, send);
    MPIX_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < N; i++)
        wrong += received[i] != previous * N + i;
    printf("rank %d: %d of %d values from rank %d are wrong\n", rank, wrong, N, previous);

    cudaStreamSynchronize(0); /* MPIX_Waitall waited for the messages, not for the kernel */
    MPIX_Prequest_free(&send);
    MPIX_Request_free(&requests[0]);
    MPIX_Request_free(&requests[1]);
    cudaFree(data);
    MPI_Finalize();
    return wrong != 0;
}
