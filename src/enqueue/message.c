/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates enqueued messages with their staging, and makes the MPI calls for their runs. */
#include "enqueue/message.h"

#include "base/error.h"
#include "base/util.h"
#include "datatype/commit.h"
#include "datatype/datatype.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The layout's index in `device_block`. The byte count gets a whole cache line before it, so that
 * the layout has the same alignment as its pinned copy. */
#define LAYOUT_AT (CACHE_LINE / sizeof(uint64_t))

static int out_of_memory(const struct message_spec *spec)
{
    return error_code(MPI_ERR_NO_MEM, spec->call, "out of host, pinned or device memory");
}

/* Allocates staging and sets up the message's moves. Returns false if memory runs out. */
static bool stage(struct message *message, char *buffer, const struct partix_layout *layout)
{
    struct gpu *gpu = message->commands->gpu;
    uint64_t footprint = layout->runs > 1 ? layout->footprint : 0;
    message->staging = gpu_calls.allocate_pinned(gpu, layout->size);
    message->device_block = gpu_calls.allocate(gpu, CACHE_LINE + footprint);
    char *pinned_layout = footprint ? gpu_calls.allocate_pinned(gpu, footprint) : NULL;
    message->layout.from.base = pinned_layout;
    if (!message->staging || !message->device_block || (footprint && !pinned_layout))
        return false;

    struct partix_buffer payload = {buffer + layout->low, NULL}, staging = {message->staging, NULL};
    if (footprint) {
        void *on_device = message->device_block + LAYOUT_AT;
        memcpy(pinned_layout, layout, footprint);
        message->layout.to.base = on_device;
        message->layout.bytes = footprint;
        payload = (struct partix_buffer){buffer, on_device};
    }
    message->move = message->sends
                        ? (struct move){staging, payload, layout->size, NULL}
                        : (struct move){payload, staging, layout->size, message->device_block};
    return true;
}

/* Sets up staging if the payload is in device memory. Returns an MPI error code. */
static int stage_if_on_device(struct message *message, const struct message_spec *spec)
{
    MPI_Count lowest, extent;
    PMPI_Type_get_true_extent_x(spec->datatype, &lowest, &extent);
    if (!spec->count || !extent || message->no_peer)
        return MPI_SUCCESS;
    if (!spec->buffer && !lowest)
        return error_code(MPI_ERR_BUFFER, spec->call, "the buffer is null");
    struct gpu *gpu = NULL;
    int error = gpu_calls.of_pointer((void *)((uintptr_t)spec->buffer + (uintptr_t)lowest), &gpu);
    if (error)
        return error_code(MPI_ERR_OTHER, spec->call, "CUDA could not use the buffer's device: %s",
                          gpu_calls.explain(error));
    if (!gpu)
        return MPI_SUCCESS;
    if (gpu != message->commands->gpu)
        return error_code(MPI_ERR_BUFFER, spec->call, "the buffer is not on the current device");

    struct partix_layout *layout = NULL;
    const char *cause;
    int code = datatype_flatten(spec->datatype, (uint64_t)spec->count, &layout, &cause);
    if (code != MPI_SUCCESS)
        code = error_code(code, spec->call, "%s", cause);
    else if (layout->size && !stage(message, spec->buffer, layout))
        code = out_of_memory(spec);
    free(layout);
    return code;
}

static int init_request(struct message *message, const struct message_spec *spec, void *buffer,
                        int count, MPI_Datatype datatype)
{
    return spec->sends ? PMPI_Send_init(buffer, count, datatype, spec->peer, spec->tag, spec->comm,
                                        &message->request)
                       : PMPI_Recv_init(buffer, count, datatype, spec->peer, spec->tag, spec->comm,
                                        &message->request);
}

/* MPI_PACKED matches any datatype. More bytes than an int can count need a type of their own. */
static int init_staged_request(struct message *message, const struct message_spec *spec)
{
    uint64_t bytes = message->move.bytes, rest = bytes % INT_MAX;
    if (bytes <= INT_MAX)
        return init_request(message, spec, message->staging, (int)bytes, MPI_PACKED);
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_PACKED}, whole;
    PMPI_Type_contiguous(INT_MAX, MPI_PACKED, &parts[0]);
    PMPI_Type_create_struct(2, (int[]){(int)(bytes / INT_MAX), (int)rest},
                            (MPI_Aint[]){0, (MPI_Aint)(bytes - rest)}, parts, &whole);
    PMPI_Type_commit(&whole);
    int code = init_request(message, spec, message->staging, 1, whole);
    PMPI_Type_free(&whole);
    PMPI_Type_free(&parts[0]);
    return code;
}

/* Checks the rank and the tag. The MPI library cannot be relied on for this: MPICH 5.0 returns
 * success after it has called a user-defined error handler. */
static int check_envelope(const struct message_spec *spec)
{
    int inter, peers, *highest_tag, found;
    PMPI_Comm_test_inter(spec->comm, &inter);
    (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(spec->comm, &peers);
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highest_tag, &found);
    if ((spec->peer < 0 || spec->peer >= peers) && spec->peer != MPI_PROC_NULL &&
        (spec->sends || spec->peer != MPI_ANY_SOURCE))
        return error_code(MPI_ERR_RANK, spec->call, "rank %d is outside 0 to %d", spec->peer,
                          peers - 1);
    if ((spec->tag < 0 || spec->tag > *highest_tag) && (spec->sends || spec->tag != MPI_ANY_TAG))
        return error_code(MPI_ERR_TAG, spec->call, "tag %d is outside 0 to %d", spec->tag,
                          *highest_tag);
    return MPI_SUCCESS;
}

static int check_spec(const struct message_spec *spec)
{
    if (spec->comm == MPI_COMM_NULL)
        return error_code(MPI_ERR_COMM, spec->call, "the communicator is MPI_COMM_NULL");
    if (spec->count < 0)
        return error_code(MPI_ERR_COUNT, spec->call, "count %d is negative", spec->count);
    if (spec->datatype == MPI_DATATYPE_NULL || !datatype_is_committed(spec->datatype))
        return error_code(MPI_ERR_TYPE, spec->call, "the datatype is null or not committed");
    return check_envelope(spec);
}

int message_create(const struct message_spec *spec, struct command_queue *commands,
                   struct message **result)
{
    int code = check_spec(spec);
    if (code != MPI_SUCCESS)
        return comm_raise_on(spec->comm, code);
    struct message *message = malloc(sizeof *message);
    if (!message)
        return comm_raise_on(spec->comm, out_of_memory(spec));
    *message = (struct message){
        .commands = commands,
        .record = gpu_calls.allocate_pinned(commands->gpu, sizeof(struct completion_record)),
        .base.comm = comm_acquire(spec->comm),
        .sends = spec->sends,
        .no_peer = spec->peer == MPI_PROC_NULL,
        .request = MPI_REQUEST_NULL};
    code = message->record ? stage_if_on_device(message, spec) : out_of_memory(spec);
    if (code != MPI_SUCCESS || !message->record) {
        comm_raise_on(spec->comm, code);
    } else {
        *message->record = (struct completion_record){.message = message};
        status_set_empty(&message->status);
        code = message->staging
                   ? init_staged_request(message, spec)
                   : init_request(message, spec, spec->buffer, spec->count, spec->datatype);
    }
    if (code == MPI_SUCCESS)
        *result = message;
    else
        message_destroy(message);
    return code;
}

static void free_request(struct message *message)
{
    if (message->request != MPI_REQUEST_NULL)
        PMPI_Request_free(&message->request);
}

void message_destroy(struct message *message)
{
    struct gpu *gpu = message->commands->gpu;
    free_request(message);
    comm_release(message->base.comm);
    gpu_calls.release(gpu, message->device_block);
    gpu_calls.release_pinned(gpu, message->layout.from.base);
    gpu_calls.release_pinned(gpu, message->staging);
    gpu_calls.release_pinned(gpu, message->record);
    free(message);
}

void message_start(struct message *message)
{
    if (message->status.MPI_ERROR == MPI_SUCCESS)
        message->status.MPI_ERROR = PMPI_Start(&message->request);
}

bool message_test(struct message *message)
{
    int code = message->status.MPI_ERROR, done = 0;
    if (code == MPI_SUCCESS) {
        MPI_Status status = message->status;
        code = PMPI_Test(&message->request, &done, &status);
        if (code == MPI_SUCCESS && !done)
            return false;
        message->status = status;
        message->status.MPI_ERROR = code;
        if (message->no_peer) /* MPICH 4.0 leaves this out for a persistent request */
            message->status.MPI_SOURCE = MPI_PROC_NULL;
    }
    MPI_Count arrived = 0;
    if (code == MPI_SUCCESS && message->staging && !message->sends)
        PMPI_Get_elements_x(&message->status, MPI_PACKED, &arrived);
    partix_store(&message->record->arrived, min_u64((uint64_t)arrived, message->move.bytes));
    /* Releases [enqueue-answer]. */
    partix_release(&message->record->completed, ++message->runs);
    return true;
}

void message_cancel(struct message *message)
{
    if (message->status.MPI_ERROR == MPI_SUCCESS)
        PMPI_Cancel(&message->request);
}

void message_write_status(struct message *message)
{
    *message->wanted = message->status;
    /* Releases [enqueue-answer]. */
    partix_release(&message->record->answered, ++message->answers);
}

void message_close(struct message *message)
{
    free_request(message);
    partix_store(&message->record->arrived, 0);
    /* Releases [enqueue-answer]. */
    partix_release(&message->record->answered, UINT64_MAX);
    partix_release(&message->record->completed, UINT64_MAX);
}
