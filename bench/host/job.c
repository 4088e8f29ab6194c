/* SPDX-License-Identifier: BSD-3-Clause */
#include "job.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/measure.h"

enum { EXIT_USAGE = 2 };

static int rank;

int job_start(int *argc, char ***argv, int ranks)
{
    int size;
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (size != ranks)
        job_refuse("run with mpiexec -n %d, not %d", ranks, size);
    return rank;
}

void job_refuse(const char *format, ...)
{
    if (rank == 0) {
        va_list arguments;
        va_start(arguments, format);
        fprintf(stderr, "%s: ", program_invocation_short_name);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
        va_end(arguments);
    }
    MPI_Finalize();
    exit(EXIT_USAGE);
}

void job_fail(const char *reason)
{
    fprintf(stderr, "%s: rank %d: %s\n", program_invocation_short_name, rank, reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void *job_allocate(size_t bytes, enum memory memory)
{
    void *buffer = NULL;
    if (memory == MEMORY_ALLOC_MEM)
        MPIX_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &buffer);
    else
        buffer = malloc(bytes);
    if (!buffer)
        job_fail("out of memory");
    return memset(buffer, 0, bytes);
}

void job_free(void *buffer, enum memory memory)
{
    if (memory == MEMORY_ALLOC_MEM)
        MPIX_Free_mem(buffer);
    else
        free(buffer);
}

void job_compute(double seconds)
{
    double end = bench_now() + seconds;
    while (bench_now() < end)
        continue;
}
