/* SPDX-License-Identifier: BSD-3-Clause */
/* Partitioned ping-pong: partix in turns with the MPI library's own calls, on the same buffers. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "job.h"
#include "support/measure.h"

enum { MAX_SHAPES = 64, MIN_ROUNDS = 2, RECEIVE = 0, SEND = 1 };

/* The smaller number is for cases whose rounds overrun the time for a repetition. */
enum { REPETITIONS = 31, FEW_REPETITIONS = 11 };

static const double SECONDS_PER_REPETITION = 0.005;

static const char USAGE[] =
    "usage: mpiexec -n 2 pingpong [--alloc-mem] [--exchange] [PARTITIONSxBYTES]...\n"
    "  --alloc-mem   buffers from MPIX_Alloc_mem, not malloc\n"
    "  --exchange    both ranks send at once\n"
    "  Each number may end in k or m, as in 64x256k.";

struct shape {
    int partitions;
    int bytes;
};

struct options {
    enum memory memory;
    bool exchange;
    int shape_count;
    struct shape shapes[MAX_SHAPES];
};

struct channel {
    int rank;
    bool exchange;
    struct shape shape;
    size_t bytes;
    unsigned char *outgoing;
    unsigned char *incoming;
    unsigned payloads; /* how many have been sent; each has its own pattern */
    MPIX_Request partix[2];
    MPI_Request native[2];
};

struct contender {
    struct channel *channel;
    void (*start)(struct channel *channel, int direction);
    void (*wait)(struct channel *channel, int direction);
    int rounds;
};

/* Starting a send also marks its partitions, one call each. */
static void partix_side_start(struct channel *channel, int direction)
{
    MPIX_Start(&channel->partix[direction]);
    for (int i = 0; direction == SEND && i < channel->shape.partitions; i++)
        MPIX_Pready(i, channel->partix[SEND]);
}

static void partix_side_wait(struct channel *channel, int direction)
{
    MPIX_Wait(&channel->partix[direction], MPI_STATUS_IGNORE);
}

static void native_side_start(struct channel *channel, int direction)
{
    PMPI_Start(&channel->native[direction]);
    for (int i = 0; direction == SEND && i < channel->shape.partitions; i++)
        PMPI_Pready(i, channel->native[SEND]);
}

static void native_side_wait(struct channel *channel, int direction)
{
    PMPI_Wait(&channel->native[direction], MPI_STATUS_IGNORE);
}

static void play_round(const struct contender *contender)
{
    struct channel *channel = contender->channel;
    bool replies = channel->rank == 1 && !channel->exchange;

    contender->start(channel, RECEIVE);
    if (replies)
        contender->wait(channel, RECEIVE);
    contender->start(channel, SEND);
    contender->wait(channel, SEND);
    if (!replies)
        contender->wait(channel, RECEIVE);
}

static unsigned char pattern(unsigned payload, int rank, size_t offset)
{
    return (unsigned char)(((unsigned)offset * 2654435761U >> 24) + 2 * payload + (unsigned)rank);
}

static void play_verified_round(const struct contender *contender)
{
    struct channel *channel = contender->channel;
    const size_t bytes = channel->bytes;
    const int rank = channel->rank;
    const unsigned payload = ++channel->payloads;
    unsigned char *outgoing = channel->outgoing;
    unsigned char difference = 0;

    for (size_t i = 0; i < bytes; i++)
        outgoing[i] = pattern(payload, rank, i);
    play_round(contender);
    for (size_t i = 0; i < bytes; i++)
        difference |= channel->incoming[i] ^ pattern(payload, 1 - rank, i);
    if (difference)
        job_fail("received wrong data");
}

/* Seconds for each round, as rank 0 saw them. */
static double time_rounds(void *context)
{
    const struct contender *contender = context;

    play_verified_round(contender);
    play_round(contender); /* brings the ranks back into step */
    double start = bench_now();
    for (int i = 0; i < contender->rounds; i++)
        play_round(contender);
    double seconds = (bench_now() - start) / contender->rounds;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

/* Also warms up. */
static void choose_rounds(struct contender *contender)
{
    contender->rounds = MIN_ROUNDS;
    for (int pass = 0; pass < 3; pass++)
        contender->rounds = (int)fmax(MIN_ROUNDS, SECONDS_PER_REPETITION / time_rounds(contender));
}

static struct channel open_channel(int rank, struct shape shape, const struct options *options)
{
    struct channel channel = {.rank = rank, .exchange = options->exchange, .shape = shape};
    int peer = 1 - rank;

    channel.bytes = (size_t)shape.partitions * (size_t)shape.bytes;
    channel.outgoing = job_allocate(channel.bytes, options->memory);
    channel.incoming = job_allocate(channel.bytes, options->memory);
    MPIX_Precv_init(channel.incoming, shape.partitions, shape.bytes, MPI_BYTE, peer, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &channel.partix[RECEIVE]);
    MPIX_Psend_init(channel.outgoing, shape.partitions, shape.bytes, MPI_BYTE, peer, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &channel.partix[SEND]);
    PMPI_Precv_init(channel.incoming, shape.partitions, shape.bytes, MPI_BYTE, peer, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &channel.native[RECEIVE]);
    PMPI_Psend_init(channel.outgoing, shape.partitions, shape.bytes, MPI_BYTE, peer, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &channel.native[SEND]);
    return channel;
}

static void close_channel(struct channel *channel, const struct options *options)
{
    for (int direction = RECEIVE; direction <= SEND; direction++) {
        PMPI_Request_free(&channel->native[direction]);
        MPIX_Request_free(&channel->partix[direction]);
    }
    job_free(channel->incoming, options->memory);
    job_free(channel->outgoing, options->memory);
}

static double measure_speedup(int rank, struct shape shape, const struct options *options)
{
    struct channel channel = open_channel(rank, shape, options);
    struct contender partix = {&channel, partix_side_start, partix_side_wait, 0};
    struct contender native = {&channel, native_side_start, native_side_wait, 0};

    choose_rounds(&partix);
    choose_rounds(&native);
    int repetitions = native.rounds > MIN_ROUNDS ? REPETITIONS : FEW_REPETITIONS;
    struct bench_comparison times =
        bench_compare((struct bench_task){time_rounds, &partix},
                      (struct bench_task){time_rounds, &native}, repetitions);

    double scale = options->exchange ? 1e6 : 1e6 / 2;
    if (rank == 0)
        printf("%10d%10d  %-12s%12.3f%12.3f%9.2fx\n", shape.partitions, shape.bytes,
               partix_request_route(channel.partix[SEND]), scale * times.subject,
               scale * times.baseline, times.speedup);
    close_channel(&channel, options);
    return times.speedup;
}

/* Returns the text after a positive number and its suffix, or NULL. */
static const char *scan_size(const char *text, int *size)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    long long value = strtoll(text, &end, 10);
    int suffix = tolower((unsigned char)*end);
    int unit = suffix == 'k' ? 1 << 10 : suffix == 'm' ? 1 << 20 : 1;
    if (value < 1 || value > INT_MAX / unit)
        return NULL;
    *size = (int)value * unit;
    return unit == 1 ? end : end + 1;
}

static void add_shape(struct options *options, const char *text)
{
    if (options->shape_count == MAX_SHAPES)
        job_refuse("more than %d cases", MAX_SHAPES);
    struct shape *shape = &options->shapes[options->shape_count++];
    const char *rest = scan_size(text, &shape->partitions);
    rest = rest && *rest == 'x' ? scan_size(rest + 1, &shape->bytes) : NULL;
    if (!rest || *rest)
        job_refuse("'%s' is neither an option nor a case\n%s", text, USAGE);
}

static struct options parse_options(int argc, char **argv)
{
    static const char *const defaults[] = {"1x8", "16x64", "1024x64", "16x4k", "16x64k", "64x256k"};
    struct options options = {.memory = MEMORY_MALLOC};

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--alloc-mem") == 0)
            options.memory = MEMORY_ALLOC_MEM;
        else if (strcmp(argv[i], "--exchange") == 0)
            options.exchange = true;
        else
            add_shape(&options, argv[i]);
    }
    if (options.shape_count == 0)
        for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++)
            add_shape(&options, defaults[i]);
    return options;
}

static void print_heading(const struct options *options)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    printf("%s on %s buffers, in us, beside %s\n",
           options->exchange ? "An exchange" : "Half a ping-pong",
           options->memory == MEMORY_MALLOC ? "malloc" : "MPIX_Alloc_mem", library);
    printf("%10s%10s  %-12s%12s%12s%10s\n", "partitions", "bytes", "route", "partix", "MPI",
           "speed-up");
}

int main(int argc, char **argv)
{
    int rank = job_start(&argc, &argv, 2);
    struct options options = parse_options(argc, argv);
    double speedups[MAX_SHAPES];

    if (rank == 0)
        print_heading(&options);
    for (int i = 0; i < options.shape_count; i++)
        speedups[i] = measure_speedup(rank, options.shapes[i], &options);
    if (rank == 0)
        printf("%-58s%9.2fx\n", "geometric mean",
               bench_geometric_mean(speedups, options.shape_count));
    MPI_Finalize();
    return 0;
}
