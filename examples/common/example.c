/* SPDX-License-Identifier: BSD-3-Clause */
#include "example.h"

#include "support/measure.h"

int example_init(int *argc, char ***argv)
{
    /* Threads mark through Prequests, which never enter MPI, so this level is enough. */
    int provided;
    int rank;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static char line[BUFSIZ]; /* given none, a stream that MPI has unbuffered stays so */
    setvbuf(stdout, line, _IOLBF, sizeof line);
    return rank;
}

void fatal(const char *what, const char *cause)
{
    fprintf(stderr, "%s: %s: %s\n", example_name, what, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

int refuse(int status, const char *reason)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        fprintf(stderr, "%s: %s\n", example_name, reason);
    return status;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory)
        fatal("out of memory", "try a smaller problem");
    return memory;
}

double timer_start(MPI_Comm comm)
{
    MPI_Barrier(comm);
    return bench_now();
}

double timer_stop(MPI_Comm comm, double start)
{
    double seconds = bench_now() - start;
    double slowest;
    MPI_Allreduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, comm);
    return 1e6 * slowest;
}
