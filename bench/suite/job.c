/* SPDX-License-Identifier: BSD-3-Clause */
#include "job.h"

#include <mpi.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/measure.h"

enum { CLOCK_PROBES = 16 };

struct job job;

static MPI_Comm control;     /* keeps the harness's messages apart from the measured ones */
static double partner_ahead; /* seconds by which the partner's clock leads */
static char activity[160] = "partix-bench: ";

static void write_error(const char *reason)
{
    char line[sizeof activity + MPI_MAX_ERROR_STRING];
    char *end = stpcpy(line, activity);
    end = mempcpy(end, reason, strnlen(reason, MPI_MAX_ERROR_STRING - 1));
    *end++ = '\n';
    if (write(STDERR_FILENO, line, (size_t)(end - line)) < 0)
        return;
}

static void on_signal(int number)
{
    if (number == SIGALRM) {
        write_error("timed out");
        _exit(EXIT_FAILURE);
    }
    write_error("crashed");
    raise(number);
}

static void on_mpi_error(MPI_Comm *comm, int *code, ...)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;

    (void)comm;
    MPI_Error_string(*code, text, &length);
    job_fail(text);
}

static void catch_failures(void)
{
    static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_mpi_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
}

/* The first half of the ranks pairs with the second, so that two hosts filled in order talk. */
static void find_partner(void)
{
    int pairs = job.ranks / 2;
    job.leads = job.rank < pairs || job.ranks == 1;
    job.partner = job.leads ? job.rank + pairs : job.rank - pairs;
    if (!job.leads && job.rank == 2 * pairs)
        job.partner = MPI_PROC_NULL;

    MPI_Comm host;
    int host_id = job.rank;
    MPI_Comm_split_type(control, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &job.local_rank);
    MPI_Bcast(&host_id, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);

    int partner_host_id = host_id;
    MPI_Sendrecv(&host_id, 1, MPI_INT, job.partner, 0, &partner_host_id, 1, MPI_INT, job.partner, 0,
                 control, MPI_STATUS_IGNORE);
    job.partner_is_remote = partner_host_id != host_id;
}

void job_start(int *argc, char ***argv, bool thread_multiple)
{
    int wanted = thread_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;

    MPI_Init_thread(argc, argv, wanted, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    static char line[BUFSIZ]; /* given none, a stream that MPI has unbuffered stays so */
    setvbuf(stdout, line, _IOLBF, sizeof line);
    if (provided < wanted)
        job_refuse(EXIT_USAGE, "--threads needs MPI_THREAD_MULTIPLE, which this MPI library lacks");
    catch_failures();
    MPI_Comm_dup(MPI_COMM_WORLD, &control);
    find_partner();
}

void job_refuse(int status, const char *format, ...)
{
    if (job.rank == 0) {
        char reason[MPI_MAX_ERROR_STRING];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        write_error(reason);
    }
    MPI_Finalize();
    exit(status);
}

/* MPI_Abort can make the launcher drop the message. It ends the other ranks after an exit too. */
void job_fail(const char *reason)
{
    write_error(reason);
    _exit(EXIT_FAILURE);
}

void job_describe(const char *format, ...)
{
    char text[100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(activity, sizeof activity, "partix-bench: rank %d: %s: ", job.rank, text);
}

void job_watch(unsigned seconds)
{
    alarm(seconds);
}

void *job_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        job_fail("out of memory");
    return memory;
}

void job_meet_partner(void)
{
    if (job.partner != job.rank)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, job.partner, 0, NULL, 0, MPI_BYTE, job.partner, 0, control,
                     MPI_STATUS_IGNORE);
}

/* The partner reads its clock half way through a round trip. The shortest trip errs least. */
void job_align_clocks(void)
{
    double shortest = INFINITY;
    for (int i = 0; job.partner_is_remote && i < CLOCK_PROBES; i++) {
        double sent = bench_now();
        double remote;
        if (job.leads) {
            MPI_Sendrecv(NULL, 0, MPI_BYTE, job.partner, 0, &remote, 1, MPI_DOUBLE, job.partner, 0,
                         control, MPI_STATUS_IGNORE);
            double trip = bench_now() - sent;
            if (trip < shortest) {
                shortest = trip;
                partner_ahead = remote - (sent + trip / 2);
            }
        } else {
            MPI_Recv(NULL, 0, MPI_BYTE, job.partner, 0, control, MPI_STATUS_IGNORE);
            remote = bench_now();
            MPI_Send(&remote, 1, MPI_DOUBLE, job.partner, 0, control);
        }
    }
}

void job_times_to_leader(double *times, int count)
{
    if (!job.leads) {
        MPI_Send(times, count, MPI_DOUBLE, job.partner, 0, control);
    } else if (job.partner != job.rank) {
        MPI_Recv(times, count, MPI_DOUBLE, job.partner, 0, control, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            times[i] -= partner_ahead;
    }
}

void job_compute_until(double time)
{
    while (bench_now() < time)
        continue;
}
