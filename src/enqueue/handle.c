/* SPDX-License-Identifier: BSD-3-Clause */
/* The request operations (struct request_ops) of an enqueued message. */
#include "enqueue/handle.h"

#include "base/error.h"
#include "enqueue/helper.h"
#include "request/request.h"

static struct message *as_message(const struct partix_request *request)
{
    return CONTAINER_OF(request, struct message, base);
}

const char *message_obstacle(const struct message *message, const struct queue *queue)
{
    if (message->commands->closed)
        return "partix has stopped since the operation was enqueued";
    if (message->in_graph != (queue && queue->in_graph))
        return message->in_graph ? "the operation is in a graph, so its wait must be in one too"
                                 : "the operation is not in a graph, so its wait cannot be in one";
    return queue && queue->commands != message->commands ? "the operation is on another device"
                                                         : NULL;
}

static const char *obstacle(const struct partix_request *request)
{
    return message_obstacle(as_message(request), NULL);
}

/* Always true, because completing a message nulls its handle. */
static bool pending(struct partix_request *request)
{
    (void)request;
    return true;
}

static bool done(struct partix_request *request)
{
    return helper_poll(as_message(request));
}

/* Copies received data to the user's buffer, only once. Request_get_status may be called many
 * times, and the program may write to the buffer in between. */
static int deliver_once(struct message *message)
{
    int error = queue_deliver(message);
    if (!error)
        partix_store(&message->record->arrived, 0);
    return error;
}

/* Calls the error handler only for a CUDA error. The MPI library has already called it for an error
 * in the transfer. */
static int result(const char *call, struct partix_request *request, MPI_Status *status)
{
    struct message *message = as_message(request);
    int error = message->fault ? message->fault : deliver_once(message);
    if (!error) {
        if (status != MPI_STATUS_IGNORE)
            *status = message->status;
        return message->status.MPI_ERROR;
    }
    struct failure failure;
    device_failure(&failure, "complete the operation", error);
    int code = error_code(failure.error_class, call, "%s", failure.cause);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = code;
    return comm_raise(request->comm, code);
}

static void finish(struct partix_request **handle)
{
    helper_drop(as_message(*handle), HELD_BY_HANDLE);
    *handle = NULL;
}

/* A message cannot be restarted. */
static bool start(struct partix_request *request)
{
    (void)request;
    return false;
}

static const char *free_message(struct partix_request *request)
{
    struct message *message = as_message(request);
    if (message->staging && !message->sends && !message->commands->closed) {
        /* A message that has arrived can be delivered now. */
        if (message->in_graph || !helper_poll(message) || message->fault || deliver_once(message))
            return "a receive into device memory needs a wait to deliver it";
    }
    finish(&request);
    return NULL;
}

static const struct request_ops message_ops = {.obstacle = obstacle,
                                               .pending = pending,
                                               .done = done,
                                               .result = result,
                                               .result_raises = true,
                                               .finish = finish,
                                               .start = start,
                                               .free = free_message};

struct partix_request *handle_of(struct message *message)
{
    request_set_kind(&message->base, REQUEST_MESSAGE, &message_ops);
    atomic_store_explicit(&message->base.active, true, memory_order_relaxed);
    return &message->base;
}
