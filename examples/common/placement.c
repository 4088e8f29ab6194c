/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement.h"

#include <partix.h>
#include <sched.h>

#include "example.h"
#if PARTIX_CUDA_SUPPORT
#include "check_cuda.h"
#endif

enum { MAX_DEFAULT_THREADS = 4 };

/* Leaves one core of the rank's share to the progress thread. */
static int default_threads(MPI_Comm comm)
{
    MPI_Comm host;
    int host_ranks;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &host_ranks);
    MPI_Comm_free(&host);

    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    int spare = CPU_COUNT(&allowed) / host_ranks - 1;
    return spare < 1 ? 1 : spare < MAX_DEFAULT_THREADS ? spare : MAX_DEFAULT_THREADS;
}

/* Collective. Only the ranks that use a GPU take a turn in PARTIX_DEVICES. */
static void bind_gpus(MPI_Comm comm, struct placement *placement)
{
    MPI_Comm users;
    MPI_Comm_split(comm, placement->on_gpu ? 0 : MPI_UNDEFINED, 0, &users);
    if (users == MPI_COMM_NULL)
        return;

    int device;
    partix_bind_device(users, &device, NULL);
    MPI_Comm_free(&users);
#if PARTIX_CUDA_SUPPORT
    struct cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, device));
    snprintf(placement->description, sizeof placement->description, "CUDA kernels on GPU %d, %s",
             device, properties.name);
#endif
}

int placement_choose(MPI_Comm comm, const struct arguments *arguments, struct placement *placement)
{
    int rank;
    int ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);

    int threads = arguments->threads == AUTOMATIC ? default_threads(comm) : arguments->threads;
    *placement = (struct placement){.threads = threads};
    snprintf(placement->description, sizeof placement->description, "%d CPU thread%s", threads,
             threads == 1 ? "" : "s");
    bool wanted = arguments->gpu_ranks == AUTOMATIC || rank < arguments->gpu_ranks;
    placement->on_gpu = wanted && partix_query_cuda_support();

    int on_gpu = placement->on_gpu;
    MPI_Allreduce(&on_gpu, &placement->gpu_ranks, 1, MPI_INT, MPI_SUM, comm);
    if (placement->gpu_ranks < arguments->gpu_ranks && placement->gpu_ranks < ranks)
        return refuse(EXIT_NO_GPU, "--gpu-ranks needs a GPU, and a build with nvcc");
    bind_gpus(comm, placement);
    return EXIT_SUCCESS;
}

void placement_print(MPI_Comm comm, const struct placement *placement)
{
    const int length = sizeof placement->description;
    int rank;
    int ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);

    char *descriptions = allocate(rank == 0 ? (size_t)ranks : 0, length);
    MPI_Gather(placement->description, length, MPI_CHAR, descriptions, length, MPI_CHAR, 0, comm);
    for (int i = 0; rank == 0 && i < ranks; i++)
        printf("rank %d: %s\n", i, descriptions + (ptrdiff_t)i * length);
    free(descriptions);
}
