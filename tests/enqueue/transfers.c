/* SPDX-License-Identifier: BSD-3-Clause */
/* What arrives, for each kind of memory, datatype, queue and peer. */
#include "cases.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum mode { STREAM, HOST_WAIT, CAPTURE, GRAPH, MODES };
enum { GUARD = 67, TAG = 7, ROUNDS = 2 };

/* MPICH 4.0 reports truncation, also for its own calls, when a fragment of a contiguous message
 * ends inside a member of the receiver's struct. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
enum { UNPACKS_LONG_STRUCTS = 0 };
#else
enum { UNPACKS_LONG_STRUCTS = 1 };
#endif

struct exchange {
    enum mode mode;
    struct area out, in;
    size_t origin; /* of the buffers in their areas */
    MPI_Datatype type;
    int count, capacity;
    MPI_Status statuses[2];
};

/* The communicator and the datatype are gone before anything runs. */
static void start_both(struct exchange *x, MPIX_Request requests[2], int qtype, void *queues[2])
{
    MPI_Comm comm;
    MPI_Datatype type;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Type_dup(x->type, &type));
    CHECK_OK(MPIX_Isend_enqueue(x->out.data + x->origin, x->count, type, next, TAG, comm,
                                &requests[0], qtype, queues[0]));
    CHECK_OK(MPIX_Irecv_enqueue(x->in.data + x->origin, x->capacity, type, MPI_ANY_SOURCE,
                                MPI_ANY_TAG, comm, &requests[1], qtype, queues[1]));
    CHECK_OK(MPI_Type_free(&type));
    CHECK_OK(MPI_Comm_free(&comm));
}

static void enqueue(struct exchange *x)
{
    MPIX_Request requests[2];
    start_both(x, requests, MPIX_QUEUE_CUDA_STREAM, (void *[]){&stream, &stream});
    CHECK_OK(x->mode == HOST_WAIT ? MPIX_Waitall(2, requests, x->statuses)
                                  : MPIX_Waitall_enqueue(2, requests, x->statuses, ON_STREAM));
    CHECK(requests[0] == MPIX_REQUEST_NULL && requests[1] == MPIX_REQUEST_NULL);
}

static cudaGraphExec_t build(struct exchange *x)
{
    cudaGraph_t graphs[4];
    if (x->mode == CAPTURE) {
        CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        enqueue(x);
        CHECK_CUDA(cudaStreamEndCapture(stream, graphs));
        return chain(1, graphs);
    }
    MPIX_Request requests[2];
    start_both(x, requests, MPIX_QUEUE_CUDA_GRAPH, (void *[]){&graphs[0], &graphs[1]});
    for (int i = 0; i < 2; i++)
        CHECK_OK(MPIX_Wait_enqueue(&requests[i], &x->statuses[i], MPIX_QUEUE_CUDA_GRAPH,
                                   &graphs[2 + i]));
    return chain(4, graphs);
}

/* The MPI library says what the whole area should hold, gaps and guards included. */
static void check_arrival(const struct exchange *x, uint64_t seed)
{
    char *sent = malloc(x->out.size), *expected = malloc(x->in.size);
    CHECK(sent && expected);
    test_fill(sent, 0, x->out.size, seed);
    memset(expected, TEST_BLANK, x->in.size);
    CHECK_OK(MPI_Sendrecv(sent + x->origin, x->count, x->type, 0, 0, expected + x->origin,
                          x->capacity, x->type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
    CHECK(memcmp(x->in.image, expected, x->in.size) == 0);
    CHECK_OK(x->statuses[0].MPI_ERROR);
    check_status(&x->statuses[1], previous, TAG, x->type, x->count);
    free(sent);
    free(expected);
}

static void run(struct exchange x)
{
    cudaGraphExec_t graph = x.mode >= CAPTURE ? build(&x) : NULL;
    for (int round = 0; round < ROUNDS; round++) {
        memset(x.statuses, 0xff, sizeof x.statuses);
        test_fill(x.out.image, 0, x.out.size, test_rank * ROUNDS + round);
        area_upload(&x.out);
        if (graph)
            CHECK_CUDA(cudaGraphLaunch(graph, stream));
        else
            enqueue(&x);
        area_download(&x.in);
        synchronize();
        check_arrival(&x, previous * ROUNDS + round);
    }
    if (graph)
        CHECK_CUDA(cudaGraphExecDestroy(graph));
    area_close(&x.out);
    area_close(&x.in);
}

void memory_kinds(void)
{
    static const int sizes[] = {0, 5, 8192, 8193, 1200007};
    for (enum mode mode = 0; mode < MODES; mode++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            for (int i = 0; i < TEST_COUNT(sizes); i++) {
                /* Every other receive has room to spare. */
                int capacity = sizes[i] + i % 2 * 9000, origin = i == 2 ? 64 : GUARD;
                size_t size = (size_t)capacity + 2 * GUARD;
                test_context("mode %d, kind %d, %d bytes", mode, kind, sizes[i]);
                run((struct exchange){mode, area_open((kind + mode) % KINDS, size),
                                      area_open(kind, size), origin, MPI_BYTE, sizes[i],
                                      .capacity = capacity});
            }
}

void datatypes(void)
{
    enum { ORIGIN = 256 };
    MPI_Datatype types[4];
    CHECK_OK(MPI_Type_vector(5, 3, 4, MPI_DOUBLE, &types[0]));
    CHECK_OK(MPI_Type_vector(4, 1, -3, MPI_INT, &types[1]));
    CHECK_OK(MPI_Type_create_struct(3, (int[]){3, 1, 2}, (MPI_Aint[]){17, 0, 24},
                                    (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &types[2]));
    CHECK_OK(MPI_Type_create_hindexed(1, (int[]){6}, (MPI_Aint[]){-40}, MPI_INT, &types[3]));
    for (int i = 0; i < TEST_COUNT(types); i++) {
        MPI_Aint lowest, extent;
        CHECK_OK(MPI_Type_commit(&types[i]));
        CHECK_OK(MPI_Type_get_extent(types[i], &lowest, &extent));
        for (enum mode mode = 0; mode < MODES; mode++)
            for (int count = 3; count <= 900; count *= 300) {
                size_t size = 2 * ORIGIN + (size_t)(count + 2) * (size_t)extent;
                test_context("type %d, mode %d, count %d", i, mode, count);
                run((struct exchange){mode, area_open(count > 3 ? DEVICE : PAGEABLE, size),
                                      area_open(DEVICE, size), ORIGIN, types[i], count,
                                      .capacity = count + 2});
                if (i == 2 && count > 3 && !UNPACKS_LONG_STRUCTS)
                    continue;
                run((struct exchange){mode, area_open(DEVICE, size), area_open(PAGEABLE, size),
                                      ORIGIN, types[i], count, .capacity = count});
            }
        CHECK_OK(MPI_Type_free(&types[i]));
    }
}

void plain_peers(void)
{
    enum { COUNT = 50000, BYTES = COUNT * sizeof(int) };
    static int plain[COUNT];
    struct area area = area_open(DEVICE, BYTES);
    MPIX_Request request;
    test_fill(area.image, 0, BYTES, 1);
    area_upload(&area);
    CHECK_OK(MPIX_Isend_enqueue(area.data, COUNT, MPI_INT, next, 1, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
    MPI_Status status = plain_receive(plain, COUNT, MPI_INT, 1);
    check_status(&status, previous, 1, MPI_INT, COUNT);
    CHECK_PAYLOAD(plain, 0, BYTES, 1);

    CHECK_OK(MPIX_Irecv_enqueue(area.data, COUNT, MPI_INT, previous, 2, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
    area_download(&area);
    test_fill(plain, 0, BYTES, 2);
    plain_send(plain, COUNT, MPI_INT, 2);
    synchronize();
    CHECK_PAYLOAD(area.image, 0, BYTES, 2);
    area_close(&area);
}

void null_peer(void)
{
    struct area area = area_open(DEVICE, 16);
    MPIX_Request requests[3] = {MPIX_REQUEST_NULL};
    MPI_Status statuses[3];
    CHECK_OK(MPIX_Isend_enqueue(area.data, 4, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                                &requests[1], ON_STREAM));
    CHECK_OK(MPIX_Irecv_enqueue(area.data, 4, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                                &requests[2], ON_STREAM));
    CHECK_OK(MPIX_Waitall_enqueue(3, requests, statuses, ON_STREAM));
    CHECK_OK(MPIX_Waitall_enqueue(0, NULL, MPI_STATUSES_IGNORE, ON_STREAM));
    area_download(&area);
    synchronize();
    check_status(&statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
    check_status(&statuses[2], MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
    CHECK_BLANK(area.image, 0, area.size);
    area_close(&area);
}

void mixed_arrays(void)
{
    int out[2] = {0}, in[2];
    MPIX_Request requests[5] = {MPIX_REQUEST_NULL};
    MPIX_Prequest prequest;
    MPI_Status statuses[5];
    CHECK_OK(MPIX_Psend_init(&out[0], 1, 1, MPI_INT, next, 3, MPI_COMM_WORLD, MPI_INFO_NULL,
                             &requests[0]));
    CHECK_OK(MPIX_Precv_init(&in[0], 1, 1, MPI_INT, previous, 3, MPI_COMM_WORLD, MPI_INFO_NULL,
                             &requests[2]));
    for (int i = 0; i <= 2; i += 2)
        CHECK_OK(MPIX_Prequest_create(requests[i], &prequest));

    for (enum mode mode = 0; mode < MODES; mode++) {
        if (mode == CAPTURE)
            continue;
        cudaGraph_t graphs[3];
        int qtype = mode == GRAPH ? MPIX_QUEUE_CUDA_GRAPH : MPIX_QUEUE_CUDA_STREAM;
        void *queues[3] = {&stream, &stream, &stream};
        for (int i = 0; i < 3 && mode == GRAPH; i++)
            queues[i] = &graphs[i];
        out[0] = 10 + (int)mode, out[1] = 20 + (int)mode;
        CHECK_OK(MPIX_Start(&requests[0]));
        CHECK_OK(MPIX_Startall(1, &requests[2]));
        CHECK_OK(MPIX_Pready(0, &requests[0]));
        CHECK_OK(MPIX_Isend_enqueue(&out[1], 1, MPI_INT, next, 4, MPI_COMM_WORLD, &requests[1],
                                    qtype, queues[0]));
        CHECK_OK(MPIX_Irecv_enqueue(&in[1], 1, MPI_INT, previous, 4, MPI_COMM_WORLD, &requests[3],
                                    qtype, queues[1]));
        CHECK_OK(mode == HOST_WAIT ? MPIX_Waitall(5, requests, statuses)
                                   : MPIX_Waitall_enqueue(5, requests, statuses, qtype, queues[2]));
        if (mode == GRAPH) {
            cudaGraphExec_t graph = chain(3, graphs);
            CHECK_CUDA(cudaGraphLaunch(graph, stream));
            CHECK_CUDA(cudaGraphExecDestroy(graph));
        }
        synchronize();
        CHECK(in[0] == out[0] && in[1] == out[1]);
        CHECK(requests[0] && !requests[1] && requests[2] && !requests[3]);
        check_status(&statuses[2], previous, 3, MPI_INT, 1);
        check_status(&statuses[3], previous, 4, MPI_INT, 1);
        check_status(&statuses[4], MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
    }
    CHECK_OK(MPIX_Request_free(&requests[0]));
    CHECK_OK(MPIX_Request_free(&requests[2]));
}

/* The graph has no wait, so its launches must hold each other back from the one staging buffer. */
void freed_requests(void)
{
    enum { BYTES = 300000, LAUNCHES = 3 };
    static char plain[BYTES];
    struct area area = area_open(DEVICE, BYTES);
    MPIX_Request request;
    cudaGraph_t graph;
    CHECK_OK(MPIX_Isend_enqueue(area.data, BYTES, MPI_BYTE, next, 5, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_OK(MPIX_Request_free(&request));
    CHECK(request == MPIX_REQUEST_NULL);
    CHECK_OK(MPIX_Isend_enqueue(area.data, BYTES, MPI_BYTE, next, 5, MPI_COMM_WORLD, &request,
                                MPIX_QUEUE_CUDA_GRAPH, &graph));
    CHECK_OK(MPIX_Request_free(&request));
    cudaGraphExec_t exec = chain(1, &graph);
    for (int i = 1; i <= LAUNCHES; i++) {
        CHECK_CUDA(cudaMemsetAsync(area.data, TEST_BLANK + i, BYTES, stream));
        CHECK_CUDA(cudaGraphLaunch(exec, stream));
    }
    CHECK_CUDA(cudaGraphExecDestroy(exec));
    test_sleep_us(50000);
    for (int i = 0; i <= LAUNCHES; i++) {
        plain_receive(plain, BYTES, MPI_BYTE, 5);
        CHECK(memcmp(plain, memset(area.image, TEST_BLANK + i, BYTES), BYTES) == 0);
    }
    synchronize();
    area_close(&area);
}

/* More bytes than an int counts. The sender repeats one block, to save memory. */
void huge(void)
{
    enum { BLOCK = 1 << 20, BLOCKS = INT_MAX / BLOCK + 2 };
    struct area area = area_open(DEVICE, BLOCK);
    char *plain = malloc((size_t)BLOCK * BLOCKS);
    MPI_Datatype repeated;
    MPIX_Request request;
    CHECK(plain);
    test_fill(area.image, 0, BLOCK, 1);
    area_upload(&area);
    CHECK_OK(MPI_Type_vector(BLOCKS, BLOCK / 8, 0, MPI_INT64_T, &repeated));
    CHECK_OK(MPI_Type_commit(&repeated));
    CHECK_OK(
        MPIX_Isend_enqueue(area.data, 1, repeated, next, 6, MPI_COMM_WORLD, &request, ON_STREAM));
    plain_receive(plain, BLOCK / 8 * BLOCKS, MPI_INT64_T, 6);
    CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
    for (size_t block = 0; block < BLOCKS; block++)
        CHECK(memcmp(plain + block * BLOCK, area.image, BLOCK) == 0);
    CHECK_OK(MPI_Type_free(&repeated));
    free(plain);
    area_close(&area);
}
