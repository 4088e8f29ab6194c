/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A 3-D Jacobi stencil whose boundary tiles mark their partitions as they finish. Each mode is
 * checked against a serial reference, then timed in turns with the same solver on MPI_Isend.
 *
 * exchange.c creates the requests; kernels.cu and cpu.c mark them; gpu.c has the four modes.
 */
#include "common/example.h"
#include "common/placement.h"
#include "reference.h"
#include "solver.h"
#include "support/measure.h"

const char example_name[] = "halo";

struct job {
    const struct options *options;
    const struct domain *domain;
    struct placement placement;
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

    double start = timer_start(job->domain->comm);
    job->solver->run(job->solver, timed->mode);
    return timer_stop(job->domain->comm, start) / job->options->steps;
}

static void report_time(const struct job *job, enum mode mode)
{
    struct timed_mode partitioned = {job, mode};
    struct timed_mode isend = {job, MODE_ISEND};
    struct bench_comparison times =
        bench_compare((struct bench_task){time_run, &partitioned},
                      (struct bench_task){time_run, &isend}, job->options->common.repetitions);
    if (job->domain->rank == 0)
        printf("%-12s%-12s%16.2f%16.2f%9.2fx\n", mode_names[mode],
               exchange_route(&job->solver->exchanges[0]), times.subject, times.baseline,
               times.speedup);
}

static bool verify_and_time(const struct job *job, int first_mode, int last_mode)
{
    if (!verify(job, MODE_ISEND) || !verify(job, MODE_HOST))
        return false;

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
    if (domain->rank == 0)
        printf("halo: %dx%dx%d cells on %dx%dx%d ranks, %d steps\n", domain->cells[X],
               domain->cells[Y], domain->cells[Z], domain->ranks[X], domain->ranks[Y],
               domain->ranks[Z], job->options->steps);
    placement_print(domain->comm, &job->placement);
}

static int solve(struct job *job)
{
    int first_mode = MODE_HOST;
    int last_mode = job->placement.gpu_ranks > 0 ? MODE_PERSISTENT : MODE_HOST;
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

static struct solver *create_solver(const struct job *job)
{
#if PARTIX_CUDA_SUPPORT
    if (job->placement.on_gpu)
        return gpu_solver_create(job->domain, job->options);
#endif
    return cpu_solver_create(job->domain, job->options, job->placement.threads);
}

static int run_on(const struct domain *domain, const struct options *options)
{
    for (int axis = X; axis < AXES; axis++)
        if (domain->cells[axis] < domain->ranks[axis])
            return refuse(EXIT_USAGE, "--size is too small to give each rank a cell");

    struct job job = {.options = options, .domain = domain};
    int status = placement_choose(domain->comm, &options->common, &job.placement);
    if (status != EXIT_SUCCESS)
        return status;
    if (job.placement.gpu_ranks == 0 && options->mode > MODE_HOST)
        return refuse(EXIT_USAGE, "this --mode needs a rank with a GPU");

    job.solver = create_solver(&job);
    status = solve(&job);
    job.solver->destroy(job.solver);
    return status;
}

int main(int argc, char **argv)
{
    int rank = example_init(&argc, &argv);
    int status = EXIT_SUCCESS;
    struct options options = options_parse(argc, argv);
    if (options.common.error[0]) {
        status = refuse(EXIT_USAGE, options.common.error);
    } else if (!options.common.help) {
        struct domain domain = domain_create(options.cells);
        status = run_on(&domain, &options);
        domain_destroy(&domain);
    } else if (rank == 0) {
        fputs(options_usage, stdout);
    }
    MPI_Finalize();
    return status;
}
