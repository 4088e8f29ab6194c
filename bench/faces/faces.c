/* SPDX-License-Identifier: BSD-3-Clause */
/* Ping-pong of the faces of a 256^3 array of doubles, described as subarrays: partix beside the MPI
 * library's own persistent send of the same type. Run it on two ranks, bound to two cores. */
#include "support/measure.h"

#include <partix.h>
#include <stdio.h>
#include <string.h>

enum { EDGE = 256, LAYER = EDGE * EDGE, PLANE = 1, AXES = 3, REPETITIONS = 21, VARIANTS = 2 };

static const int partition_counts[VARIANTS] = {1, 64};
static const size_t cells = (size_t)LAYER * EDGE;
static const double repetition_seconds = 0.02;

/* An axis counts from the one that varies fastest in memory. */
static const size_t axis_strides[AXES] = {1, EDGE, LAYER};
static const char axis_names[AXES] = {'x', 'y', 'z'};

static int rank;

/* One way to move a face back and forth. Each rank receives into the face that it sends. */
struct channel {
    int partitions; /* 0 for the MPI library */
    int trips;      /* round trips in a repetition */
    MPIX_Request send, receive;
    MPI_Request mpi_send, mpi_receive;
};

__attribute__((noreturn)) static void fail(const char *cause)
{
    fprintf(stderr, "faces: rank %d: %s\n", rank, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

/* One partition of a face: a strip, with an extent that leads to the next strip. */
static MPI_Datatype strip_type(int normal, int strips)
{
    int sizes[] = {EDGE, EDGE, EDGE}, subsizes[] = {EDGE, EDGE, EDGE}, starts[] = {0, 0, 0};
    int slowest = normal == AXES - 1 ? AXES - 2 : AXES - 1;
    subsizes[normal] = 1;
    starts[normal] = PLANE;
    subsizes[slowest] = EDGE / strips;

    MPI_Datatype type;
    MPI_Type_create_subarray(AXES, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    if (strips > 1) {
        MPI_Datatype strip = type;
        size_t extent = (size_t)subsizes[slowest] * axis_strides[slowest] * sizeof(double);
        MPI_Type_create_resized(strip, 0, (MPI_Aint)extent, &type);
        MPI_Type_free(&strip);
    }
    MPI_Type_commit(&type);
    return type;
}

static struct channel channel_open(double *field, int normal, int partitions)
{
    struct channel channel = {.partitions = partitions};
    MPI_Datatype type = strip_type(normal, partitions ? partitions : 1);
    int peer = 1 - rank;
    if (partitions) {
        MPIX_Psend_init(field, partitions, 1, type, peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                        &channel.send);
        MPIX_Precv_init(field, partitions, 1, type, peer, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                        &channel.receive);
    } else {
        PMPI_Send_init(field, 1, type, peer, 0, MPI_COMM_WORLD, &channel.mpi_send);
        PMPI_Recv_init(field, 1, type, peer, 0, MPI_COMM_WORLD, &channel.mpi_receive);
    }
    MPI_Type_free(&type);
    return channel;
}

static void channel_close(struct channel *channel)
{
    if (channel->partitions) {
        MPIX_Request_free(&channel->send);
        MPIX_Request_free(&channel->receive);
    } else {
        PMPI_Request_free(&channel->mpi_send);
        PMPI_Request_free(&channel->mpi_receive);
    }
}

static void move_face(struct channel *channel, int sender)
{
    if (!channel->partitions) {
        MPI_Request *request = rank == sender ? &channel->mpi_send : &channel->mpi_receive;
        PMPI_Start(request);
        PMPI_Wait(request, MPI_STATUS_IGNORE);
        return;
    }
    MPIX_Request *request = rank == sender ? &channel->send : &channel->receive;
    MPIX_Start(request);
    for (int i = 0; rank == sender && i < channel->partitions; i++)
        MPIX_Pready(i, *request);
    MPIX_Wait(request, MPI_STATUS_IGNORE);
}

/* Microseconds for half a round trip. */
static double time_channel(void *context)
{
    struct channel *channel = context;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    for (int hop = 0; hop < 2 * channel->trips; hop++)
        move_face(channel, hop % 2);
    return (bench_now() - start) * 1e6 / (2 * channel->trips);
}

static void calibrate(struct channel *channel)
{
    channel->trips = 4;
    time_channel(channel);
    channel->trips = 1 + (int)(repetition_seconds * 1e6 / (2 * time_channel(channel)));
    MPI_Bcast(&channel->trips, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static double cell_value(size_t cell, int owner)
{
    return (double)(2 * cell + (size_t)owner);
}

/* In each direction, the face must arrive and no other cell may change. */
static void verify(struct channel *channel, double *field, int normal)
{
    for (int sender = 0; sender < 2; sender++) {
        for (size_t cell = 0; cell < cells; cell++)
            field[cell] = cell_value(cell, rank);
        move_face(channel, sender);
        size_t face_bits = (EDGE - 1) * axis_strides[normal], face = PLANE * axis_strides[normal];
        for (size_t cell = 0; cell < cells; cell++)
            if (field[cell] != cell_value(cell, (cell & face_bits) == face ? sender : rank))
                fail("a face was transferred wrongly");
    }
}

static double compare(double *field, int normal, int partitions)
{
    struct channel partix = channel_open(field, normal, partitions);
    struct channel library = channel_open(field, normal, 0);
    calibrate(&partix);
    calibrate(&library);
    struct bench_comparison result =
        bench_compare((struct bench_task){time_channel, &partix},
                      (struct bench_task){time_channel, &library}, REPETITIONS);
    verify(&partix, field, normal);
    verify(&library, field, normal);
    if (rank == 0)
        printf("%-6c %10d  %-11s %10.1f %10.1f %7.2f\n", axis_names[normal], partitions,
               partix_request_route(partix.send), result.subject, result.baseline, result.speedup);
    channel_close(&library);
    channel_close(&partix);
    return result.speedup;
}

static void print_heading(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    printf("Faces of %d^3 doubles, x fastest; half a round trip, median of %d\n", EDGE,
           REPETITIONS);
    printf("MPI library: %.*s\n\n", (int)strcspn(version, ",\n"), version);
    printf("%-6s %10s  %-11s %10s %10s %7s\n", "normal", "partitions", "route", "partix us",
           "MPI us", "ratio");
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2 || argc != 1)
        fail("run this on two ranks, with no arguments");
    double *field = malloc(cells * sizeof *field);
    if (!field)
        fail("out of memory");
    /* An untouched page would be read as the one shared page of zeros. */
    for (size_t cell = 0; cell < cells; cell++)
        field[cell] = cell_value(cell, rank);

    if (rank == 0)
        print_heading();
    double ratios[VARIANTS][AXES];
    for (int variant = 0; variant < VARIANTS; variant++)
        for (int normal = 0; normal < AXES; normal++)
            ratios[variant][normal] = compare(field, normal, partition_counts[variant]);
    for (int variant = 0; rank == 0 && variant < VARIANTS; variant++)
        printf("%sGeometric mean of the ratios with %d partition%s: %.2f\n", variant ? "" : "\n",
               partition_counts[variant], partition_counts[variant] > 1 ? "s" : "",
               bench_geometric_mean(ratios[variant], AXES));

    free(field);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
