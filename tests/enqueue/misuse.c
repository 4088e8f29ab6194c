/* SPDX-License-Identifier: BSD-3-Clause */
/* Errors of calls and of transfers. */
#include "cases.h"

#include <stdatomic.h>

static atomic_int handled;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

static MPI_Comm counting_comm(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Comm_create_errhandler(count_error, &handler));
    CHECK_OK(MPI_Comm_set_errhandler(comm, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));
    handled = 0;
    return comm;
}

void bad_arguments(void)
{
    MPI_Comm comm = counting_comm();
    struct area area = area_open(DEVICE, 64);
    char *data = area.data;
    MPIX_Request request = MPIX_REQUEST_NULL;
    MPI_Datatype raw;
    cudaGraph_t graph = NULL;
    CHECK_OK(MPI_Type_contiguous(2, MPI_INT, &raw));
    CHECK_ERROR(MPIX_Isend_enqueue(data, -1, MPI_INT, 0, 0, comm, &request, ON_STREAM),
                MPI_ERR_COUNT, "negative");
    CHECK_ERROR(MPIX_Isend_enqueue(data, 1, raw, 0, 0, comm, &request, ON_STREAM), MPI_ERR_TYPE,
                "not committed");
    CHECK_ERROR(MPIX_Irecv_enqueue(data, 1, MPI_DATATYPE_NULL, 0, 0, comm, &request, ON_STREAM),
                MPI_ERR_TYPE, "null");
    CHECK_ERROR(MPIX_Isend_enqueue(data, 1, MPI_INT, test_size, 0, comm, &request, ON_STREAM),
                MPI_ERR_RANK, "");
    CHECK_ERROR(
        MPIX_Isend_enqueue(data, 1, MPI_INT, 0, -5, comm, &request, MPIX_QUEUE_CUDA_GRAPH, &graph),
        MPI_ERR_TAG, "");
    CHECK_ERROR(MPIX_Irecv_enqueue(NULL, 1, MPI_INT, 0, 0, comm, &request, ON_STREAM),
                MPI_ERR_BUFFER, "");
    CHECK_ERROR(MPIX_Irecv_enqueue(data, 1, MPI_INT, 0, 0, comm, NULL, ON_STREAM), MPI_ERR_ARG,
                "request pointer");
    CHECK_ERROR(MPIX_Irecv_enqueue(data, 1, MPI_INT, 0, 0, comm, &request, 2, &stream), MPI_ERR_ARG,
                "queue type 2");
    CHECK_ERROR(
        MPIX_Irecv_enqueue(data, 1, MPI_INT, 0, 0, comm, &request, MPIX_QUEUE_CUDA_STREAM, NULL),
        MPI_ERR_ARG, "address of the stream");
    CHECK_EQ(handled, 9);
    CHECK_ERROR(MPIX_Isend_enqueue(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL, &request, ON_STREAM),
                MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPIX_Wait_enqueue(NULL, MPI_STATUS_IGNORE, ON_STREAM), MPI_ERR_ARG, "null");
    CHECK_ERROR(MPIX_Waitall_enqueue(-1, &request, MPI_STATUSES_IGNORE, ON_STREAM), MPI_ERR_COUNT,
                "negative");
    CHECK(request == MPIX_REQUEST_NULL && !graph);
    CHECK_OK(MPI_Type_free(&raw));
    CHECK_OK(MPI_Comm_free(&comm));
    area_close(&area);
}

/* After each refusal the message is still there. */
void bad_requests(void)
{
    struct area area = area_open(DEVICE, sizeof(int));
    MPIX_Request twice[2], replayed;
    cudaGraph_t graph;
    MPIX_Prequest prequest;
    int flag, partition, value = 77;
    CHECK_OK(MPIX_Irecv_enqueue(area.data, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &twice[0],
                                ON_STREAM));
    twice[1] = twice[0];
    CHECK_ERROR(MPIX_Waitall_enqueue(2, twice, MPI_STATUSES_IGNORE, ON_STREAM), MPI_ERR_REQUEST,
                "twice");
    CHECK_ERROR(MPIX_Waitall(2, twice, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "twice");
    CHECK_ERROR(MPIX_Wait_enqueue(twice, MPI_STATUS_IGNORE, MPIX_QUEUE_CUDA_GRAPH, &graph),
                MPI_ERR_REQUEST, "not in a graph");
    CHECK_ERROR(MPIX_Request_free(twice), MPI_ERR_REQUEST, "needs a wait");
    CHECK_ERROR(MPIX_Start(twice), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Startall(2, twice), MPI_ERR_REQUEST, "MPIX_Startall: ");
    CHECK_OK(MPIX_Test(twice, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag && twice[0]);
    CHECK_ERROR(MPIX_Waitany(2, twice, &flag, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "twice");
    CHECK_ERROR(MPIX_Cancel(twice), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Pbuf_prepare(twice[0]), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Pstart_enqueue(1, twice, stream), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Pready(0, twice[0]), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Pready_range(0, 0, twice), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Parrived(twice, 0, &flag), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Parrived_any(twice[0], &partition, &flag), MPI_ERR_REQUEST,
                "enqueued message");
    CHECK_ERROR(MPIX_Prequest_create(twice[0], &prequest), MPI_ERR_REQUEST, "enqueued message");
    CHECK_ERROR(MPIX_Pready_enqueue(0, 0, twice[0], stream), MPI_ERR_REQUEST, "enqueued message");
    test_barrier();
    plain_send(&value, 1, MPI_INT, 0);
    for (flag = 0; !flag;)
        CHECK_OK(MPIX_Testany(1, twice, &partition, &flag, MPI_STATUS_IGNORE));
    CHECK(partition == 0 && !twice[0]);
    area_download(&area);
    synchronize();
    CHECK_EQ(*(int *)area.image, value);

    CHECK_OK(MPIX_Isend_enqueue(&value, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &replayed,
                                MPIX_QUEUE_CUDA_GRAPH, &graph));
    CHECK_ERROR(MPIX_Wait(&replayed, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "is in a graph");
    CHECK_ERROR(MPIX_Wait_enqueue(&replayed, MPI_STATUS_IGNORE, ON_STREAM), MPI_ERR_REQUEST,
                "is in a graph");
    CHECK_OK(MPIX_Request_free(&replayed));
    CHECK_CUDA(cudaGraphDestroy(graph));
    area_close(&area);
}

enum { ROOM = 100 };

static void receive_too_much(const struct area *area, MPI_Comm comm, MPIX_Request *request,
                             int qtype, void *queue)
{
    static const char longer[2 * ROOM];
    MPI_Request send;
    CHECK_OK(
        MPIX_Irecv_enqueue(area->data, ROOM, MPI_BYTE, previous, 0, comm, request, qtype, queue));
    CHECK_OK(MPI_Isend(longer, sizeof longer, MPI_BYTE, next, 0, comm, &send));
    CHECK_OK(MPI_Request_free(&send));
}

void truncation(void)
{
#ifdef OPEN_MPI
    /* It reports none for a send to oneself that finds its receive posted. */
    if (test_size == 1)
        return;
#endif
    for (enum kind kind = PINNED; kind <= DEVICE; kind++) {
        MPI_Comm comm = counting_comm();
        struct area area = area_open(kind, 2 * ROOM);
        MPIX_Request request;
        MPI_Status status;
        receive_too_much(&area, comm, &request, ON_STREAM);
        CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
        synchronize();
        CHECK_EQ(handled, 1);
        receive_too_much(&area, comm, &request, ON_STREAM);
        MPIX_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(handled, 2);

        /* After a program's own handler, MPICH 5.0 returns success. */
        CHECK_OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
        receive_too_much(&area, comm, &request, ON_STREAM);
        CHECK_ERROR(MPIX_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "");
        receive_too_much(&area, comm, &request, ON_STREAM);
        CHECK_EQ(MPIX_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
        CHECK_ERROR(status.MPI_ERROR, MPI_ERR_TRUNCATE, "");

        cudaGraph_t graphs[2];
        receive_too_much(&area, comm, &request, MPIX_QUEUE_CUDA_GRAPH, &graphs[0]);
        CHECK_OK(MPIX_Wait_enqueue(&request, &status, MPIX_QUEUE_CUDA_GRAPH, &graphs[1]));
        cudaGraphExec_t graph = chain(2, graphs);
        for (int launch = 0; launch < 2; launch++) {
            status.MPI_ERROR = MPI_SUCCESS;
            CHECK_CUDA(cudaGraphLaunch(graph, stream));
            area_download(&area);
            synchronize();
            CHECK_ERROR(status.MPI_ERROR, MPI_ERR_TRUNCATE, "");
        }
        CHECK_BLANK(area.image, ROOM, ROOM);
        CHECK_CUDA(cudaGraphExecDestroy(graph));
        CHECK_OK(MPI_Comm_free(&comm));
        area_close(&area);
    }
}

static atomic_int mode_in_handler = -1;

static void note_capture_mode(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    CHECK_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    mode_in_handler = (int)mode;
    CHECK_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
}

/* What MPI calls on the helper thread, here a handler, cannot invalidate the program's capture. */
void helper_spares_captures(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPIX_Request request;
    struct area area = area_open(PINNED, ROOM);
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    CHECK_OK(MPI_Comm_create_errhandler(note_capture_mode, &handler));
    CHECK_OK(MPI_Comm_set_errhandler(comm, handler));
    CHECK_OK(MPI_Errhandler_free(&handler));
    receive_too_much(&area, comm, &request, ON_STREAM);
    CHECK_OK(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, ON_STREAM));
    synchronize();
    CHECK_EQ(mode_in_handler, cudaStreamCaptureModeRelaxed);
    CHECK_OK(MPI_Comm_free(&comm));
    area_close(&area);
}

void wrong_device(void)
{
    int count;
    CHECK_CUDA(cudaGetDeviceCount(&count));
    if (count < 2)
        return;
    struct area area = area_open(DEVICE, 4);
    MPIX_Request request, refused;
    cudaStream_t legacy = NULL;
    CHECK_OK(MPIX_Isend_enqueue(area.data, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request,
                                ON_STREAM));
    CHECK_CUDA(cudaSetDevice((device + 1) % count));
    CHECK_ERROR(MPIX_Isend_enqueue(area.data, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &refused,
                                   MPIX_QUEUE_CUDA_STREAM, &legacy),
                MPI_ERR_BUFFER, "not on the current device");
    CHECK_ERROR(MPIX_Wait_enqueue(&request, MPI_STATUS_IGNORE, MPIX_QUEUE_CUDA_STREAM, &legacy),
                MPI_ERR_REQUEST, "another device");
    CHECK_OK(MPIX_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_CUDA(cudaSetDevice(device));
    area_close(&area);
}
