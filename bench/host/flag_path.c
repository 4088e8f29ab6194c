/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The time from a mark to a true Parrived, through the flag arrays and the progress thread, beside
 * the same through the request. One rank sends to itself, which leaves the thread a core.
 */
#include <stdio.h>

#include "job.h"
#include "support/measure.h"

enum { BATCHES = 20, MAX_BATCH = 500, WARM_UP_ROUNDS = 20, RECEIVE = 0, SEND = 1 };

struct condition {
    const char *name;
    double quiet_seconds; /* between Start and the mark */
    int batch;
};

static const struct condition SPINNING = {"spinning", 5e-6, MAX_BATCH};
static const struct condition QUIET = {"10 ms quiet", 10e-3, 10};

struct path {
    bool flags;
    MPIX_Request requests[2];
    MPIX_Prequest prequests[2];
    uint64_t *outgoing;
    uint64_t *incoming;

    const struct condition *condition;
    int sample_count;
    double samples[BATCHES * MAX_BATCH];
};

static void open_path(struct path *path, bool flags)
{
    path->flags = flags;
    path->outgoing = job_allocate(sizeof *path->outgoing, MEMORY_MALLOC);
    path->incoming = job_allocate(sizeof *path->incoming, MEMORY_MALLOC);
    MPIX_Precv_init(path->incoming, 1, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                    &path->requests[RECEIVE]);
    MPIX_Psend_init(path->outgoing, 1, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                    &path->requests[SEND]);
    for (int i = RECEIVE; flags && i <= SEND; i++)
        MPIX_Prequest_create(path->requests[i], &path->prequests[i]);
}

static void close_path(struct path *path)
{
    for (int i = RECEIVE; i <= SEND; i++) {
        if (path->flags)
            MPIX_Prequest_free(&path->prequests[i]);
        MPIX_Request_free(&path->requests[i]);
    }
    job_free(path->incoming, MEMORY_MALLOC);
    job_free(path->outgoing, MEMORY_MALLOC);
}

static double time_mark(struct path *path, double quiet_seconds)
{
    int arrived = 0;

    MPIX_Startall(2, path->requests);
    job_compute(quiet_seconds);
    ++*path->outgoing;

    double start = bench_now();
    if (path->flags) {
        MPIX_Pready(0, path->prequests[SEND]);
        while (!arrived)
            MPIX_Parrived(path->prequests[RECEIVE], 0, &arrived);
    } else {
        MPIX_Pready(0, path->requests[SEND]);
        while (!arrived)
            MPIX_Parrived(path->requests[RECEIVE], 0, &arrived);
    }
    double microseconds = 1e6 * (bench_now() - start);

    if (*path->incoming != *path->outgoing)
        job_fail("received wrong data");
    MPIX_Waitall(2, path->requests, MPI_STATUSES_IGNORE);
    return microseconds;
}

static double time_batch(void *context)
{
    struct path *path = context;
    double *batch = &path->samples[path->sample_count];

    /* The progress thread may have gone to sleep during the other path's turn. */
    for (int i = 0; i < WARM_UP_ROUNDS; i++)
        time_mark(path, SPINNING.quiet_seconds);
    for (int i = 0; i < path->condition->batch; i++)
        path->samples[path->sample_count++] = time_mark(path, path->condition->quiet_seconds);
    return bench_median(batch, path->condition->batch);
}

static double percentile(struct path *path, double percent)
{
    return bench_percentile(path->samples, path->sample_count, percent);
}

static void report(struct path *flags, struct path *host, const struct condition *condition)
{
    flags->condition = host->condition = condition;
    flags->sample_count = host->sample_count = 0;
    struct bench_comparison medians = bench_compare((struct bench_task){time_batch, flags},
                                                    (struct bench_task){time_batch, host}, BATCHES);
    printf("%-13s%-12s%12.2f%12.2f%12.2f%12.2f%+12.2f\n", condition->name,
           partix_request_route(flags->requests[SEND]), medians.subject, percentile(flags, 99),
           medians.baseline, percentile(host, 99), medians.subject - medians.baseline);
}

int main(int argc, char **argv)
{
    static struct path flags;
    static struct path host;

    job_start(&argc, &argv, 1);
    if (argc > 1)
        job_refuse("takes no arguments");
    open_path(&flags, true);
    open_path(&host, false);

    printf("From Pready to Parrived, 8 bytes to oneself, in us\n");
    printf("%-13s%-12s%12s%12s%12s%12s%12s\n", "thread", "route", "flag median", "flag p99",
           "host median", "host p99", "difference");
    report(&flags, &host, &SPINNING);
    report(&flags, &host, &QUIET);

    close_path(&host);
    close_path(&flags);
    MPI_Finalize();
    return 0;
}
