/* SPDX-License-Identifier: BSD-3-Clause */
/* partix-bench: partitioned patterns through partix and through the MPI library's own calls. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"
#include "job.h"
#include "report.h"

static void open_gpu(void)
{
    const char *reason = gpu_open(job.local_rank, job_fail);
    int missing = reason != NULL;

    MPI_Allreduce(MPI_IN_PLACE, &missing, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    if (missing)
        job_refuse(EXIT_NO_GPU, "--memory %s needs a GPU on every rank: %s",
                   memory_names[options.memory], reason ? reason : "another rank has none");
}

static void leave_out_library(void)
{
    static const char reason[] = "this MPI library cannot send device memory";

    for (int i = 0; i < options.pattern_count; i++)
        if (options.patterns[i]->second_figure == UNDER_WAY)
            job_refuse(EXIT_USAGE, "overlap needs isend, and %s", reason);
    for (enum method method = METHOD_LIBRARY; method < METHODS; method++) {
        if (options.methods[method] && options.methods_named)
            job_refuse(EXIT_USAGE, "--methods %s: %s", method_names[method], reason);
        options.methods[method] = false;
    }
    if (job.rank == 0 && !options.methods_named)
        fprintf(stderr, "# only partix runs: %s\n", reason);
}

static void check_machine(void)
{
    for (int i = 0; i < options.pattern_count; i++)
        if (options.patterns[i]->needs_two_ranks && job.ranks == 1)
            job_refuse(EXIT_USAGE, "%s needs two ranks or more", options.patterns[i]->name);
    if (options.memory >= MEMORY_PINNED)
        open_gpu();
    if (options.memory == MEMORY_DEVICE && !calls_library_takes_device_memory())
        leave_out_library();
}

static void run_patterns(void)
{
    report_open();
    for (int i = 0; i < options.pattern_count; i++) {
        const struct pattern *pattern = options.patterns[i];
        report_pattern(pattern);
        for (int j = 0; j < options.shape_count; j++) {
            struct result results[METHODS];
            harness_measure(pattern, options.shapes[j], results);
            report_case(pattern, options.shapes[j], results);
        }
        report_means();
    }
    report_close();
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    job_start(&argc, &argv, options.threads > 1);
    if (options.error[0])
        job_refuse(EXIT_USAGE, "%s", options.error);

    if (!options.help) {
        calls_load();
        check_machine();
        run_patterns();
    } else if (job.rank == 0) {
        options_print_help();
    }
    job_describe("in MPI_Finalize");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
