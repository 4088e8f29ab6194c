/* SPDX-License-Identifier: BSD-3-Clause */
#include "runner.h"

#include <getopt.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SKIPS = 64, MAX_CASES = 2048, MESSAGES_PER_CASE = 3, TICK_US = 100000 };

const char *const role_names[ROLES] = {"sender", "receiver"};
enum topology topology;
struct gpu gpu;
bool gpus_reach_each_other;

static struct {
    bool cpu_peer;
    long from;
    long patience;
    const char *skips[MAX_SKIPS];
    int skip_count;
    char **prefixes;
    int prefix_count;
} options = {.patience = 5};

static char *names[MAX_CASES];
static int case_count, cases_run, cases_failed, faults;
static double case_started;

static pthread_t watchdog;
static atomic_bool finished;
static pthread_mutex_t step_lock = PTHREAD_MUTEX_INITIALIZER;
static char step[512];
static unsigned steps;

static void usage(void)
{
    FAIL("usage: gpu-cases [--cpu-peer] [--from NUMBER] [--skip PREFIX]... [--patience SECONDS] "
         "[PREFIX]..., on one or two ranks");
}

static long positive(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1)
        usage();
    return value;
}

static void parse(int argc, char **argv)
{
    static const struct option known[] = {{"cpu-peer", no_argument, NULL, 'c'},
                                          {"from", required_argument, NULL, 'f'},
                                          {"skip", required_argument, NULL, 's'},
                                          {"patience", required_argument, NULL, 'p'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'c')
            options.cpu_peer = true;
        else if (option == 'f')
            options.from = positive(optarg);
        else if (option == 'p')
            options.patience = positive(optarg);
        else if (option == 's' && options.skip_count < MAX_SKIPS)
            options.skips[options.skip_count++] = optarg;
        else
            usage();
    }
    options.prefixes = argv + optind;
    options.prefix_count = argc - optind;
    if (test_size > 2 || (options.cpu_peer && test_size != 2))
        usage();
}

static void describe_kernels(enum role role)
{
    volatile struct report *report = gpu.reports[role];
    if (!report || report->round == 0)
        return;
    int counts[3] = {0};
    int first_inside = -1;
    for (int i = MAX_PARTITIONS - 1; i >= 0; i--) {
        int state = report->calls[i];
        counts[state]++;
        first_inside = state == CALL_ENTERED ? i : first_inside;
    }
    printf("  rank %d: %s's kernel reached round %u; calls returned for %d partitions, not for %d "
           "(first %d); error %d; wrong byte %s\n",
           test_rank, role_names[role], report->round, counts[CALL_RETURNED], counts[CALL_ENTERED],
           first_inside, report->error, report->wrong ? "seen" : "not seen");
}

static unsigned progress(void)
{
    pthread_mutex_lock(&step_lock);
    unsigned sum = steps;
    pthread_mutex_unlock(&step_lock);
    for (int role = 0; role < ROLES; role++)
        sum += gpu.reports[role] ? gpu.reports[role]->round : 0;
    return sum;
}

/* Calls neither CUDA nor MPI, whose locks the hanging thread may hold. */
static void *watch(void *unused)
{
    unsigned seen = 0;
    for (long idle_us = 0; idle_us < options.patience * 1000000; idle_us += TICK_US) {
        test_sleep_us(TICK_US);
        if (finished)
            return unused;
        unsigned now = progress();
        idle_us = now == seen ? idle_us : 0;
        seen = now;
    }
    pthread_mutex_lock(&step_lock);
    printf("  rank %d: HANG in: %s\n", test_rank, step);
    describe_kernels(SENDER);
    describe_kernels(RECEIVER);
    fflush(stdout);
    test_sleep_us(4 * TICK_US); /* the other rank's watchdog has its say too */
    _Exit(EXIT_FAILURE);
}

static void open_gpu(int device)
{
    CHECK_CUDA(cudaSetDevice(device));
    kernels_load();
    for (int role = 0; role < ROLES; role++) {
        void *report;
        CHECK_CUDA(cudaStreamCreateWithFlags(&gpu.streams[role], cudaStreamNonBlocking));
        CHECK_CUDA(cudaHostAlloc(&report, sizeof(struct report), cudaHostAllocMapped));
        gpu.reports[role] = memset(report, 0, sizeof(struct report));
    }
    CHECK_CUDA(cudaStreamCreateWithFlags(&gpu.spare_stream, cudaStreamNonBlocking));
    CHECK_CUDA(cudaMalloc((void **)&gpu.counter, 2 * sizeof(unsigned)));
}

static int ranks_on_host(void)
{
    MPI_Comm host;
    int size;
    CHECK_OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    CHECK_OK(MPI_Comm_size(host, &size));
    CHECK_OK(MPI_Comm_free(&host));
    return size;
}

static bool have_peer_atomics(void)
{
    int atomics = 0;
    CHECK_CUDA(cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, 0, 1));
    return atomics;
}

void runner_begin(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_FUNNELED);
    /* MPI_Init may have made it unbuffered, which would mix the lines of two ranks. */
    static char line[1024];
    setvbuf(stdout, line, _IOLBF, sizeof(line));
    parse(argc, argv);
    topology = test_size == 1     ? TOPOLOGY_SELF
               : options.cpu_peer ? TOPOLOGY_CPU_PEER
                                  : TOPOLOGY_GPU_PEER;
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));

    bool wants_gpu = test_rank == 0 || topology == TOPOLOGY_GPU_PEER;
    int devices = 1, fewest;
    if (wants_gpu && cudaGetDeviceCount(&devices) != cudaSuccess)
        devices = 0;
    CHECK_OK(MPI_Allreduce(&devices, &fewest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
    if (fewest == 0 || devices == 0)
        test_skip("no GPU");
    gpus_reach_each_other = test_size == 1 || (ranks_on_host() == 2 &&
                                               (fewest == 1 || (wants_gpu && have_peer_atomics())));
    if (wants_gpu)
        open_gpu(test_rank % devices);
    test_barrier();
    CHECK_EQ(pthread_create(&watchdog, NULL, watch, NULL), 0);
}

int runner_end(void)
{
    CHECK_MSG(cases_run > 0 || options.from > 0, "no case was selected");
    if (test_rank == 0)
        printf("end: %d of %d cases failed\n", cases_failed, cases_run);
    case_step("MPI_Finalize");
    test_end();
    finished = true;
    CHECK_EQ(pthread_join(watchdog, NULL), 0);
    for (int i = 0; i < case_count; i++)
        free(names[i]);
    return cases_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool starts_with_any(const char *name, const char *const *prefixes, int count)
{
    for (int i = 0; i < count; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool selected(const char *name)
{
    return case_count >= options.from &&
           !starts_with_any(name, options.skips, options.skip_count) &&
           (options.prefix_count == 0 ||
            starts_with_any(name, (const char *const *)options.prefixes, options.prefix_count));
}

bool case_begin(const char *group, const char *name)
{
    char full[256];
    snprintf(full, sizeof(full), "%s/%s", group, name);
    /* Cases become equal when a CPU rank replaces the side in which they differ. */
    for (int i = 0; i < case_count; i++)
        if (strcmp(names[i], full) == 0)
            return false;
    CHECK(case_count < MAX_CASES);
    names[case_count] = strdup(full);
    CHECK(names[case_count]);
    case_count++;
    if (!selected(full))
        return false;

    if (test_rank == 0)
        printf("case %d %s\n", case_count, full);
    case_step("the barrier before the case");
    test_barrier();
    for (int role = 0; role < ROLES; role++)
        if (gpu.reports[role])
            memset((void *)gpu.reports[role], 0, sizeof(struct report));
    faults = 0;
    case_started = MPI_Wtime();
    return true;
}

void case_end(const char *route)
{
    int total;
    case_step("the barrier after the case");
    CHECK_OK(MPI_Allreduce(&faults, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    cases_run++;
    cases_failed += total > 0;
    if (test_rank == 0)
        printf("%s %d (%s, %.0f ms)\n", total ? "failed" : "passed", case_count, route,
               1e3 * (MPI_Wtime() - case_started));
}

void case_step(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&step_lock);
    vsnprintf(step, sizeof(step), format, arguments);
    steps++;
    pthread_mutex_unlock(&step_lock);
    va_end(arguments);
    test_context("%s", step);
}

void case_fail(const char *format, ...)
{
    if (faults++ >= MESSAGES_PER_CASE)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    printf("  rank %d: FAILED: %s [%s]\n", test_rank, message, step);
}
