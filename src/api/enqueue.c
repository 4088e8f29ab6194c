/* SPDX-License-Identifier: BSD-3-Clause */
/* The entry points of <partix/enqueue.h>. Error messages use the calls' names in <mpi-acx.h>. */
#include "api/report.h"
#include "api/startup.h"
#include "enqueue/handle.h"
#include "enqueue/helper.h"
#include "enqueue/queue.h"

#include <partix/enqueue.h>
#include <string.h>

static struct comm *comm_of(MPIX_Request request)
{
    return request ? request->comm : NULL;
}

static MPI_Status *as_array(MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? MPI_STATUSES_IGNORE : status;
}

static int cuda_code(const char *call, const char *what, int error)
{
    struct failure failure;
    device_failure(&failure, what, error);
    return failure_code(call, &failure);
}

/* Returns an MPI code, and calls no error handler. queue_close is safe even after a failure. */
static int open_queue(const char *call, int qtype, void *where, struct queue *queue)
{
    *queue = (struct queue){0};
    if (!runtime_running())
        return not_running_code(call);
    if (partix_finalizing())
        return error_code(MPI_ERR_OTHER, call,
                          "MPI_Finalize has begun, so no helper thread may call MPI any more");
    int level;
    PMPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        return error_code(MPI_ERR_OTHER, call,
                          "a helper thread calls MPI for enqueued messages, so ask "
                          "MPI_Init_thread for MPI_THREAD_MULTIPLE");
    if (qtype != PARTIX_QUEUE_STREAM && qtype != PARTIX_QUEUE_GRAPH)
        return error_code(MPI_ERR_ARG, call, "queue type %d is neither a stream nor a graph",
                          qtype);
    if (!where)
        return error_code(MPI_ERR_ARG, call, "the queue is null; pass the address of the %s",
                          qtype == PARTIX_QUEUE_STREAM ? "stream" : "graph");
    struct failure failure;
    struct command_queue *commands = command_queue_current(&failure);
    if (!commands)
        return failure_code(call, &failure);
    int error = queue_open(queue, commands, qtype == PARTIX_QUEUE_GRAPH, where);
    return error ? cuda_code(call, "use the queue", error) : MPI_SUCCESS;
}

static int start_in(const struct queue *queue, const struct message_spec *spec,
                    MPIX_Request *request)
{
    struct message *message;
    int code = message_create(spec, queue->commands, &message);
    if (code != MPI_SUCCESS)
        return code;
    int error = helper_register(message);
    if (error) {
        message_destroy(message);
        return comm_raise_on(spec->comm, error_code(MPI_ERR_OTHER, spec->call,
                                                    "cannot start a thread: %s", strerror(error)));
    }
    error = queue_start(queue, message);
    if (error) {
        helper_drop(message, HELD_BY_HANDLE);
        return comm_raise_on(spec->comm, cuda_code(spec->call, "enqueue the operation", error));
    }
    *request = handle_of(message);
    return MPI_SUCCESS;
}

static int start(const struct message_spec *spec, MPIX_Request *request, int qtype, void *where)
{
    if (!request)
        return comm_raise_on(spec->comm,
                             error_code(MPI_ERR_ARG, spec->call, "the request pointer is null"));
    struct queue queue;
    int code = open_queue(spec->call, qtype, where, &queue);
    code = code == MPI_SUCCESS ? start_in(&queue, spec, request) : comm_raise_on(spec->comm, code);
    queue_close(&queue, code == MPI_SUCCESS);
    return code;
}

int partix_isend_enqueue(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm, MPIX_Request *request, int qtype, void *queue)
{
    struct message_spec spec = {
        "MPIX_Isend_enqueue", true, (char *)buf, count, datatype, dest, tag, comm};
    return start(&spec, request, qtype, queue);
}

int partix_irecv_enqueue(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                         MPI_Comm comm, MPIX_Request *request, int qtype, void *queue)
{
    struct message_spec spec = {
        "MPIX_Irecv_enqueue", false, buf, count, datatype, source, tag, comm};
    return start(&spec, request, qtype, queue);
}

static const char *queue_obstacle(const struct partix_request *request, const void *queue)
{
    return message_obstacle(message_of(request), queue);
}

/* Enqueues the waits for requests that are not messages. Null and partitioned requests have
 * statuses that are known in advance. */
static int enqueue_other_waits(const struct queue *queue, int count, MPIX_Request requests[],
                               MPI_Status *statuses)
{
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && code == MPI_SUCCESS; i++) {
        if (!requests[i]) {
            code = MPIX_Wait(&requests[i], status_at(statuses, i));
        } else if (!message_of(requests[i])) {
            code = MPIX_Pwait_enqueue(1, &requests[i], queue->stream);
            if (statuses != MPI_STATUSES_IGNORE) {
                statuses[i] = requests[i]->status;
                statuses[i].MPI_ERROR = code;
            }
        }
    }
    return code;
}

/* Enqueues the waits for the array's messages in batches, then nulls their handles. */
static int enqueue_message_waits(const char *call, const struct queue *queue, int count,
                                 MPIX_Request requests[], MPI_Status *statuses)
{
    struct message *batch[WORK_BATCH];
    int size = 0;
    for (int i = 0; i < count; i++) {
        struct message *message = message_of(requests[i]);
        if (message) {
            message->wanted = statuses == MPI_STATUSES_IGNORE ? NULL : &statuses[i];
            batch[size++] = message;
        }
        if (size == WORK_BATCH || (size && i == count - 1)) {
            int error = queue_wait(queue, size, batch);
            if (error)
                return comm_raise(batch[0]->base.comm,
                                  cuda_code(call, "enqueue the operation", error));
            size = 0;
        }
    }
    for (int i = 0; i < count; i++) {
        if (message_of(requests[i]))
            requests[i]->ops->finish(&requests[i]);
    }
    return MPI_SUCCESS;
}

static int enqueue_waits(const char *call, int count, MPIX_Request requests[], MPI_Status *statuses,
                         int qtype, void *where)
{
    int code = check_array(call, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    struct queue queue;
    code = open_queue(call, qtype, where, &queue);
    code = code == MPI_SUCCESS ? check_obstacles(call, count, requests, queue_obstacle, &queue)
                               : comm_raise(count ? comm_of(requests[0]) : NULL, code);
    if (code == MPI_SUCCESS)
        code = enqueue_other_waits(&queue, count, requests, statuses);
    if (code == MPI_SUCCESS)
        code = enqueue_message_waits(call, &queue, count, requests, statuses);
    queue_close(&queue, code == MPI_SUCCESS);
    return code;
}

int partix_wait_enqueue(MPIX_Request *request, MPI_Status *status, int qtype, void *queue)
{
    return enqueue_waits("MPIX_Wait_enqueue", 1, request, as_array(status), qtype, queue);
}

int partix_waitall_enqueue(int count, MPIX_Request requests[], MPI_Status *statuses, int qtype,
                           void *queue)
{
    return enqueue_waits("MPIX_Waitall_enqueue", count, requests, statuses, qtype, queue);
}

int partix_wait(MPIX_Request *request, MPI_Status *status)
{
    return MPIX_Wait(request, status);
}

int partix_waitall(int count, MPIX_Request requests[], MPI_Status *statuses)
{
    return MPIX_Waitall(count, requests, statuses);
}

int partix_request_free(MPIX_Request *request)
{
    return MPIX_Request_free(request);
}

int partix_refuse_messages(const char *call, int count, const MPIX_Request requests[])
{
    (void)call, (void)count, (void)requests;
    return MPI_SUCCESS;
}
