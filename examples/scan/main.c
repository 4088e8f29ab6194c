/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Prefix sums across ranks, whose carries travel as partitions while the local sums go on. They are
 * checked against a serial sum, then timed in turns with two versions on MPI_Exscan.
 *
 * scan.h is the interface, and plan.h the method; kernels.cu and cpu.c mark and await the carries.
 */
#include "common/example.h"
#include "common/placement.h"
#include "options.h"
#include "support/measure.h"

const char example_name[] = "scan";

static const char *const method_names[] = {"partitioned", "exscan-once", "exscan-groups"};

struct job {
    const struct options *options;
    struct scan *scan;
    size_t count; /* of values in each array */
    scan_value *input;
    scan_value *output;
    scan_value *on_host;
    unsigned seed;
};

struct timed_method {
    const struct job *job;
    enum scan_method method;
};

static bool verify(struct job *job, enum scan_method method, bool in_place)
{
    const struct scan_memory *memory = scan_memory(job->scan);
    scan_value *output = in_place ? job->input : job->output;

    reference_fill(job->options->share, ++job->seed, job->on_host);
    memory->copy(job->input, job->on_host, job->count);
    scan_run(job->scan, method, job->input, output);
    memory->copy(job->on_host, output, job->count);

    long long errors = reference_count_errors(job->options->share, job->seed, job->on_host);
    MPI_Allreduce(MPI_IN_PLACE, &errors, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (errors > 0 && job->options->rank == 0)
        printf("FAILED: in version %s, %lld values differ from the serial sum\n",
               method_names[method], errors);
    return errors == 0;
}

static double time_run(void *context)
{
    const struct timed_method *timed = context;
    double start = timer_start(MPI_COMM_WORLD);
    scan_run(timed->job->scan, timed->method, timed->job->input, timed->job->output);
    return timer_stop(MPI_COMM_WORLD, start);
}

static void report_time(const struct job *job, enum scan_method baseline)
{
    struct timed_method partitioned = {job, SCAN_PARTITIONED};
    struct timed_method exscan = {job, baseline};
    struct bench_comparison times =
        bench_compare((struct bench_task){time_run, &partitioned},
                      (struct bench_task){time_run, &exscan}, job->options->common.repetitions);
    if (job->options->rank == 0)
        printf("%-15s%-12s%12.2f%12.2f%9.2fx\n", method_names[baseline], scan_route(job->scan),
               times.subject, times.baseline, times.speedup);
}

static bool verify_and_time(struct job *job)
{
    for (int round = 0; round < SETTLING_ROUNDS; round++)
        if (!verify(job, SCAN_PARTITIONED, false))
            return false;

    if (job->options->rank == 0)
        printf("%-15s%-12s%12s%12s%10s\n", "baseline", "route", "partix us", "Exscan us",
               "speed-up");
    for (int baseline = SCAN_EXSCAN_ONCE; baseline <= SCAN_EXSCAN_GROUPS; baseline++) {
        if (!verify(job, baseline, false))
            return false;
        report_time(job, baseline);
    }

    /* Once more, on the route that was timed. */
    if (!verify(job, SCAN_PARTITIONED, true))
        return false;
    if (job->options->rank == 0)
        printf("verified: every value of every version equals the serial sum\n");
    return true;
}

static int run(const struct options *options)
{
    struct placement placement;
    int status = placement_choose(MPI_COMM_WORLD, &options->common, &placement);
    if (status != EXIT_SUCCESS)
        return status;

    struct scan_shape shape = {.rows = options->share.rows,
                               .length = options->share.length,
                               .partitions = options->partitions,
                               .on_gpu = placement.on_gpu,
                               .threads = placement.threads};
    struct job job = {.options = options, .count = (size_t)shape.rows * shape.length};
    job.scan = scan_create(MPI_COMM_WORLD, shape);
    const struct scan_memory *memory = scan_memory(job.scan);
    job.input = memory->allocate(job.count);
    job.output = memory->allocate(job.count);
    job.on_host = allocate(job.count, sizeof(scan_value));

    if (options->rank == 0)
        printf("scan: rows %d, length %zu, partitions %d\n", shape.rows, options->row_length,
               scan_partitions(job.scan));
    placement_print(MPI_COMM_WORLD, &placement);
    bool correct = verify_and_time(&job);

    free(job.on_host);
    memory->release(job.output);
    memory->release(job.input);
    scan_destroy(job.scan);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    int rank = example_init(&argc, &argv);
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int status = EXIT_SUCCESS;
    struct options options = options_parse(argc, argv, rank, ranks);
    if (options.common.error[0])
        status = refuse(EXIT_USAGE, options.common.error);
    else if (!options.common.help)
        status = run(&options);
    else if (rank == 0)
        fputs(options_usage, stdout);
    MPI_Finalize();
    return status;
}
