/* SPDX-License-Identifier: BSD-3-Clause */
/* The order in which messages match, and what must not hold them up. */
#include "cases.h"
#include "support/threads.h"

static void send_int(const int *value, int tag, MPIX_Request *request, int qtype, void *queue)
{
    CHECK_OK(
        MPIX_Isend_enqueue(value, 1, MPI_INT, next, tag, MPI_COMM_WORLD, request, qtype, queue));
}

static void receive_int(int *value, int tag, MPIX_Request *request, int qtype, void *queue)
{
    CHECK_OK(MPIX_Irecv_enqueue(value, 1, MPI_INT, previous, tag, MPI_COMM_WORLD, request, qtype,
                                queue));
}

/* More are pending at once than MPI-ACX's pool holds. */
void stream_order(void)
{
    enum { COUNT = 2100 };
    static int out[COUNT], in[COUNT];
    static MPIX_Request requests[2 * COUNT];
    for (int i = 0; i < COUNT; i++) {
        out[i] = i + 1;
        send_int(&out[i], 0, &requests[i], ON_STREAM);
    }
    for (int i = 0; i < COUNT; i++)
        receive_int(&in[i], 0, &requests[COUNT + i], ON_STREAM);
    CHECK_OK(MPIX_Waitall_enqueue(2 * COUNT, requests, MPI_STATUSES_IGNORE, ON_STREAM));
    synchronize();
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(in[i], i + 1);
}

/* The graph holds the sends in the opposite order to that of the calls. */
void launch_order(void)
{
    enum { COUNT = 5, LAUNCHES = 40 };
    int out[COUNT], in;
    MPIX_Request requests[COUNT];
    cudaGraph_t graphs[COUNT + 1];
    for (int i = COUNT - 1; i >= 0; i--) {
        out[i] = i;
        send_int(&out[i], 0, &requests[i], MPIX_QUEUE_CUDA_GRAPH, &graphs[i]);
    }
    CHECK_OK(MPIX_Waitall_enqueue(COUNT, requests, MPI_STATUSES_IGNORE, MPIX_QUEUE_CUDA_GRAPH,
                                  &graphs[COUNT]));
    cudaGraphExec_t graph = chain(COUNT + 1, graphs);
    for (int launch = 0; launch < LAUNCHES; launch++)
        CHECK_CUDA(cudaGraphLaunch(graph, stream));
    for (int i = 0; i < COUNT * LAUNCHES; i++) {
        plain_receive(&in, 1, MPI_INT, 0);
        CHECK_EQ(in, i % COUNT);
    }
    synchronize();
    CHECK_CUDA(cudaGraphExecDestroy(graph));
}

/* Each wait has its status on leaving, also when the starts have run ahead. */
void starts_ahead(void)
{
    enum { LAUNCHES = 20 };
    int out = 0;
    MPIX_Request request;
    MPI_Status status;
    cudaGraph_t graphs[2];
    CHECK_OK(MPIX_Isend_enqueue(&out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request,
                                MPIX_QUEUE_CUDA_GRAPH, &graphs[0]));
    CHECK_OK(MPIX_Wait_enqueue(&request, &status, MPIX_QUEUE_CUDA_GRAPH, &graphs[1]));
    cudaGraphExec_t start = chain(1, &graphs[0]), wait = chain(1, &graphs[1]);
    for (int launch = 0; launch < LAUNCHES; launch++)
        CHECK_CUDA(cudaGraphLaunch(start, stream));
    for (int launch = 0; launch < LAUNCHES; launch++) {
        synchronize();
        test_sleep_us(5000); /* so that the helper thread sleeps longer between polls */
        status.MPI_ERROR = MPI_ERR_OTHER;
        CHECK_CUDA(cudaGraphLaunch(wait, stream));
        synchronize();
        CHECK_OK(status.MPI_ERROR);
    }
    CHECK_CUDA(cudaGraphExecDestroy(start));
    CHECK_CUDA(cudaGraphExecDestroy(wait));
}

/* Two waits share a status. The message of the later one arrives first. */
void status_order(void)
{
    int in[2];
    MPIX_Request requests[2];
    MPI_Status status;
    for (int tag = 0; tag < 2; tag++)
        receive_int(&in[tag], tag, &requests[tag], ON_STREAM);
    for (int tag = 0; tag < 2; tag++)
        CHECK_OK(MPIX_Wait_enqueue(&requests[tag], &status, ON_STREAM));
    for (int tag = 1; tag >= 0; tag--)
        plain_send(&tag, 1, MPI_INT, tag);
    synchronize();
    check_status(&status, previous, 1, MPI_INT, 1);
    CHECK(in[0] == 0 && in[1] == 1);
}

/* A send that is stuck behind a wait is overtaken by a later call's, which ends that wait. The
 * first send's own wait is in the other stream. */
void independent_streams(void)
{
    int out[2] = {1, 2}, in[2] = {0};
    MPIX_Request requests[4];
    if (test_size > 1) /* a peer's send could end the wait early */
        return;
    receive_int(&in[0], 0, &requests[0], ON_STREAM);
    CHECK_OK(MPIX_Wait_enqueue(&requests[0], MPI_STATUS_IGNORE, ON_STREAM));
    send_int(&out[1], 0, &requests[1], ON_STREAM);
    receive_int(&in[1], 0, &requests[2], ON_STREAM);
    send_int(&out[0], 0, &requests[3], MPIX_QUEUE_CUDA_STREAM, &other_stream);
    CHECK_OK(MPIX_Waitall_enqueue(4, requests, MPI_STATUSES_IGNORE, MPIX_QUEUE_CUDA_STREAM,
                                  &other_stream));
    CHECK_CUDA(cudaStreamSynchronize(other_stream));
    synchronize();
    CHECK(in[0] == 1 && in[1] == 2);
}

/* Rank 0 sits in cudaFree, which holds the driver until the stream has passed two waits. */
void blocked_driver(void)
{
    enum { BYTES = 1 << 20 };
    if (test_size < 2)
        return;
    struct area area = area_open(DEVICE, BYTES), doomed = area_open(DEVICE, BYTES);
    MPIX_Request request;
    if (test_rank == 0) {
        CHECK_OK(MPIX_Irecv_enqueue(area.data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request,
                                    ON_STREAM));
        CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
        CHECK_OK(MPIX_Isend_enqueue(area.data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request,
                                    ON_STREAM));
        CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
    }
    test_barrier();
    if (test_rank == 1) {
        test_sleep_us(50000);
        test_fill(doomed.image, 0, BYTES, 3);
        CHECK_OK(MPI_Sendrecv(doomed.image, BYTES, MPI_BYTE, 0, 0, area.image, BYTES, MPI_BYTE, 0,
                              0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_PAYLOAD(area.image, 0, BYTES, 3);
    }
    area_close(&doomed);
    synchronize();
    area_close(&area);
}

/* Each thread has a stream and a tag. */
static void exchange_rounds(int thread, void *unused)
{
    (void)unused;
    cudaStream_t own = thread ? stream : other_stream;
    CHECK_CUDA(cudaSetDevice(device));
    for (int round = 0, in = -1; round < 100; round++) {
        MPIX_Request requests[2];
        send_int(&round, thread, &requests[0], MPIX_QUEUE_CUDA_STREAM, &own);
        receive_int(&in, thread, &requests[1], MPIX_QUEUE_CUDA_STREAM, &own);
        CHECK_OK(round % 2 ? MPIX_Waitall(2, requests, MPI_STATUSES_IGNORE)
                           : MPIX_Waitall_enqueue(2, requests, MPI_STATUSES_IGNORE,
                                                  MPIX_QUEUE_CUDA_STREAM, &own));
        CHECK_CUDA(cudaStreamSynchronize(own));
        CHECK_EQ(in, round);
    }
}

void threads(void)
{
    test_threads(2, exchange_rounds, NULL);
}

static void free_or_release(int thread, void *request)
{
    static int one = 1;
    static _Atomic bool released;
    if (thread == 0) {
        CHECK_OK(MPIX_Request_free(request));
        CHECK(released);
    } else {
        test_sleep_us(100000);
        released = true;
        plain_send(&one, 1, MPI_INT, 0);
    }
}

/* A partitioned request outlives its marks in every stream, not only in the last one used. */
void late_marks(void)
{
    int in, out[2] = {0};
    MPIX_Request gate, request;
    MPIX_Prequest prequest;
    if (test_size > 1)
        return;
    CHECK_OK(MPIX_Psend_init(out, 2, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                             &request));
    CHECK_OK(MPIX_Prequest_create(request, &prequest));
    receive_int(&in, 0, &gate, ON_STREAM);
    CHECK_OK(MPIX_Wait_enqueue(&gate, MPI_STATUS_IGNORE, ON_STREAM));
    CHECK_OK(MPIX_Pready_enqueue(0, 0, request, stream));
    CHECK_OK(MPIX_Pready_enqueue(1, 1, request, other_stream));
    test_threads(2, free_or_release, &request);
    synchronize();
}
