/* SPDX-License-Identifier: BSD-3-Clause */
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "job.h"
#include "support/measure.h"

static const double PROGRESS_SECONDS = 5;

enum extra { EARLY, OVERHEAD, PERCEIVED, AVAILABILITY, MISS, INIT, EXTRAS };

static const struct {
    const char *column;
    const char *heading;
    enum second_figure source;
} extras[EXTRAS] = {
    [EARLY] = {"early_percent", "early %", EARLY_SHARE},
    [OVERHEAD] = {"overhead", "overhead", UNDER_WAY},
    [PERCEIVED] = {"perceived_mb_s", "perc. MB/s", UNDER_WAY},
    [AVAILABILITY] = {"availability", "availability", UNDER_WAY},
    [MISS] = {"miss_us", "miss us", MISS_COST},
    [INIT] = {"init_us", "init us", INIT_COST},
};

static FILE *csv;
static bool prints_table;
static double began;
static double last_progress;
static int cases_done;
static int ratio_count[METHODS];
static double ratios[METHODS][MAX_SHAPES];

static double extra_value(enum extra extra, struct shape shape, const struct result *result,
                          const struct result *plain_send)
{
    switch (extra) {
    case EARLY:
        return 100 * result->second_figure;
    case OVERHEAD:
        return result->second_figure / plain_send->time.median;
    case PERCEIVED:
        return 1e-6 * (double)shape_bytes(shape) / result->time.median;
    case AVAILABILITY:
        return 1 - result->time.median / plain_send->time.median;
    default:
        return 1e6 * result->second_figure;
    }
}

static void print_heading(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    printf("# partix-bench on %d rank%s, beside %s\n", job.ranks, job.ranks == 1 ? "" : "s",
           library);
    printf("# trigger %s, memory %s%s, %d thread%s, order %s\n", trigger_names[options.trigger],
           memory_names[options.memory], options.rewrite ? " (rewritten)" : "", options.threads,
           options.threads == 1 ? "" : "s", order_names[options.order]);
    printf("# ratio: the method's time over partix's in the same repetition\n");
}

void report_open(void)
{
    bool to_stdout = options.csv && strcmp(options.csv, "-") == 0;
    int error = 0;

    if (job.rank == 0 && options.csv) {
        csv = to_stdout ? stdout : fopen(options.csv, "w");
        error = csv ? 0 : errno;
    }
    MPI_Bcast(&error, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (error)
        job_refuse(EXIT_USAGE, "cannot write %s: %s", options.csv, strerror(error));

    prints_table = job.rank == 0 && !to_stdout;
    began = last_progress = bench_now();
    if (prints_table)
        print_heading();
    if (csv) {
        fputs("pattern,method,ranks,partitions,partition_bytes,bytes,trigger,memory,threads,order,"
              "rewrite,route,repetitions,rounds,median_us,q1_us,q3_us,p99_us,ratio,ratio_q1,"
              "ratio_q3,cpu_percent",
              csv);
        for (enum extra extra = 0; extra < EXTRAS; extra++)
            fprintf(csv, ",%s", extras[extra].column);
        fputc('\n', csv);
    }
}

void report_pattern(const struct pattern *pattern)
{
    memset(ratio_count, 0, sizeof ratio_count);
    if (!prints_table)
        return;
    printf("\n# %s: %s\n", pattern->name, pattern->figure);
    printf("# %-9s%10s  %-15s%-12s%11s%8s%11s%8s%6s", "Size", "partitions", "method", "route",
           "median us", "IQR %", "p99 us", "ratio", "CPU %");
    for (enum extra extra = 0; extra < EXTRAS; extra++)
        if (extras[extra].source == pattern->second_figure)
            printf("%13s", extras[extra].heading);
    putchar('\n');
}

static void print_row(struct shape shape, enum method method, const struct result *result,
                      const double values[EXTRAS])
{
    printf("%-11zu%10d  %-15s%-12s%11.4f%8.1f%11.4f", shape_bytes(shape), shape.partitions,
           method_names[method], result->route[0] ? result->route : "-", 1e6 * result->time.median,
           100 * (result->time.upper - result->time.lower) / result->time.median,
           1e6 * result->p99);
    if (isnan(result->ratio.median))
        printf("%8s", "-");
    else
        printf(" %7.2f", result->ratio.median);
    printf("%6.0f", 100 * result->cpu_share);
    for (enum extra extra = 0; extra < EXTRAS; extra++)
        if (!isnan(values[extra]))
            printf("%13.3f", values[extra]);
    putchar('\n');
}

static void write_numbers(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputc(',', csv);
        if (!isnan(values[i]))
            fprintf(csv, "%.6g", values[i]);
    }
}

static void write_row(const struct pattern *pattern, struct shape shape, enum method method,
                      const struct result *result, const double values[EXTRAS])
{
    const double figures[] = {1e6 * result->time.median, 1e6 * result->time.lower,
                              1e6 * result->time.upper,  1e6 * result->p99,
                              result->ratio.median,      result->ratio.lower,
                              result->ratio.upper,       100 * result->cpu_share};

    fprintf(csv, "%s,%s,%d,%d,%d,%zu,%s,%s,%d,%s,%d,%s,%d,%d", pattern->name, method_names[method],
            job.ranks, shape.partitions, shape.partition_bytes, shape_bytes(shape),
            trigger_names[options.trigger], memory_names[options.memory], options.threads,
            order_names[options.order], options.rewrite, result->route, result->repetitions,
            result->rounds);
    write_numbers(figures, sizeof figures / sizeof *figures);
    write_numbers(values, EXTRAS);
    fputc('\n', csv);
}

static void show_progress(void)
{
    cases_done++;
    double now = bench_now();
    if (now - last_progress < PROGRESS_SECONDS)
        return;
    last_progress = now;
    fprintf(stderr, "# %d of %d cases done after %.0f s\n", cases_done,
            options.pattern_count * options.shape_count, now - began);
}

void report_case(const struct pattern *pattern, struct shape shape,
                 const struct result results[METHODS])
{
    if (job.rank != 0)
        return;
    for (enum method method = 0; method < METHODS; method++) {
        const struct result *result = &results[method];
        double values[EXTRAS];

        if (!result->measured)
            continue;
        for (enum extra extra = 0; extra < EXTRAS; extra++)
            values[extra] = extras[extra].source == pattern->second_figure
                                ? extra_value(extra, shape, result, &results[METHOD_ISEND])
                                : NAN;
        if (prints_table)
            print_row(shape, method, result, values);
        if (csv)
            write_row(pattern, shape, method, result, values);
        if (method != METHOD_PARTIX && !isnan(result->ratio.median))
            ratios[method][ratio_count[method]++] = result->ratio.median;
    }
    if (csv && fflush(csv) != 0)
        job_fail("cannot write the CSV file");
    show_progress();
}

void report_means(void)
{
    for (enum method method = 0; prints_table && method < METHODS; method++)
        if (ratio_count[method] > 1)
            printf("# geometric mean of the ratios of %s: %.2f\n", method_names[method],
                   bench_geometric_mean(ratios[method], ratio_count[method]));
}

void report_close(void)
{
    if (csv && csv != stdout && fclose(csv) != 0)
        job_fail("cannot write the CSV file");
}
