/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A 3-D Jacobi stencil whose boundary tiles mark their partitions as they finish. Each mode is
 * checked against a serial reference, then timed in turns with the same solver on MPI_Isend.
 *
 * exchange.c creates the requests; kernels.cu and cpu.c mark them; gpu.c has the four modes.
 */
#include "fatal.h"
#include "reference.h"
#include "solver.h"
#include "support/measure.h"

enum { EXIT_USAGE = 2, EXIT_NO_GPU = 77 };

/* A pair takes up to three rounds to settle on its route. A run has at least one for each field. */
enum { WARM_UP_RUNS = 3 };

struct job {
    const struct options *options;
    const struct domain *domain;
    struct solver *solver;
    double *initial;
    double *expected;
};

struct timed_mode {
    const struct job *job;
    enum mode mode;
};

static bool verify(const struct job *job, enum mode mode)
{
    struct solver *solver = job->solver;

    solver->load(solver, job->initial);
    solver->run(solver, mode);
    const double *field = solver->fetch(solver, job->options->steps % 2);
    long long errors = reference_count_errors(job->domain, &solver->geometry, field, job->expected);
    if (errors > 0 && job->domain->rank == 0)
        printf("FAILED: in mode %s, %lld cells differ from the serial reference\n",
               mode_names[mode], errors);
    return errors == 0;
}

/* Microseconds per step on the slowest rank. */
static double time_run(void *context)
{
    const struct timed_mode *timed = context;
    const struct job *job = timed->job;
    double slowest;

    MPI_Barrier(job->domain->comm);
    double start = bench_now();
    job->solver->run(job->solver, timed->mode);
    double seconds = bench_now() - start;
    MPI_Allreduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, job->domain->comm);
    return 1e6 * slowest / job->options->steps;
}

static void report_time(const struct job *job, enum mode mode)
{
    struct timed_mode partitioned = {job, mode};
    struct timed_mode isend = {job, MODE_ISEND};
    struct bench_comparison times =
        bench_compare((struct bench_task){time_run, &partitioned},
                      (struct bench_task){time_run, &isend}, job->options->repetitions);
    if (job->domain->rank == 0)
        printf("%-12s%-12s%16.2f%16.2f%9.2fx\n", mode_names[mode],
               exchange_route(&job->solver->exchanges[0]), times.subject, times.baseline,
               times.speedup);
}

static bool verify_and_time(const struct job *job, int first_mode, int last_mode)
{
    if (!verify(job, MODE_ISEND) || !verify(job, MODE_HOST))
        return false;
    for (int i = 1; i < WARM_UP_RUNS; i++)
        job->solver->run(job->solver, MODE_HOST);

    if (job->domain->rank == 0)
        printf("%-12s%-12s%16s%16s%10s\n", "mode", "route", "partix us/step", "Isend us/step",
               "speed-up");
    for (int mode = first_mode; mode <= last_mode; mode++) {
        if (!verify(job, mode))
            return false;
        report_time(job, mode);
    }
    if (job->domain->rank == 0)
        printf("verified: every cell of every version equals the serial reference\n");
    return true;
}

static void describe(const struct job *job)
{
    const struct domain *domain = job->domain;
    const int length = sizeof job->solver->description;
    char *descriptions = allocate((size_t)domain->rank_count, length);

    MPI_Gather(job->solver->description, length, MPI_CHAR, descriptions, length, MPI_CHAR, 0,
               domain->comm);
    if (domain->rank == 0) {
        printf("halo: %dx%dx%d cells on %dx%dx%d ranks, %d steps\n", domain->cells[X],
               domain->cells[Y], domain->cells[Z], domain->ranks[X], domain->ranks[Y],
               domain->ranks[Z], job->options->steps);
        for (int rank = 0; rank < domain->rank_count; rank++)
            printf("rank %d: %s\n", rank, descriptions + (ptrdiff_t)rank * length);
    }
    free(descriptions);
}

static int solve(struct job *job, bool any_gpu)
{
    int first_mode = MODE_HOST;
    int last_mode = any_gpu ? MODE_PERSISTENT : MODE_HOST;
    if (job->options->mode != AUTOMATIC)
        first_mode = last_mode = job->options->mode;

    describe(job);
    job->expected = reference_solve(job->domain, job->options->steps);
    job->initial = allocate(job->solver->geometry.length, sizeof(double));
    reference_initial_field(job->domain, &job->solver->geometry, job->initial);
    bool correct = verify_and_time(job, first_mode, last_mode);
    free(job->initial);
    free(job->expected);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* For a fault that all ranks know of. */
static int refuse(int status, const char *reason)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        fprintf(stderr, "halo: %s\n", reason);
    return status;
}

static int run_on(const struct domain *domain, const struct options *options)
{
    for (int axis = X; axis < AXES; axis++)
        if (domain->cells[axis] < domain->ranks[axis])
            return refuse(EXIT_USAGE, "--size is too small to give each rank a cell");

    struct job job = {.options = options, .domain = domain};
#if PARTIX_CUDA_SUPPORT
    if (options->gpu_ranks == AUTOMATIC || domain->rank < options->gpu_ranks)
        job.solver = gpu_solver_create(domain, options);
#endif
    int on_gpu = job.solver != NULL;
    int gpu_ranks;
    MPI_Allreduce(&on_gpu, &gpu_ranks, 1, MPI_INT, MPI_SUM, domain->comm);
    if (!job.solver)
        job.solver = cpu_solver_create(domain, options);

    int status;
    if (gpu_ranks < lesser(options->gpu_ranks, domain->rank_count))
        status = refuse(EXIT_NO_GPU, "--gpu-ranks needs a GPU, and a build with nvcc");
    else if (gpu_ranks == 0 && options->mode > MODE_HOST)
        status = refuse(EXIT_USAGE, "this --mode needs a rank with a GPU");
    else
        status = solve(&job, gpu_ranks > 0);
    job.solver->destroy(job.solver);
    return status;
}

int main(int argc, char **argv)
{
    /* Threads mark through Prequests, which never enter MPI, so this level is enough. */
    int provided;
    int rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);

    int status = EXIT_SUCCESS;
    struct options options = options_parse(argc, argv);
    if (options.error[0]) {
        status = refuse(EXIT_USAGE, options.error);
    } else if (!options.help) {
        struct domain domain = domain_create(options.cells);
        status = run_on(&domain, &options);
        domain_destroy(&domain);
    } else if (rank == 0) {
        fputs(options_usage, stdout);
    }
    MPI_Finalize();
    return status;
}
