/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPIX_ calls that create, start and free requests. */
#include "api/report.h"
#include "datatype/commit.h"
#include "datatype/datatype.h"
#include "transport/transport.h"

#include <partix.h>
#include <stdio.h>
#include <stdlib.h>

/* The largest message, in bytes. MPICH aborts on a status of 2^63 - 1 bytes, and the copy routes
 * keep a flag in the top bit. */
#define MAX_MESSAGE_BYTES ((uint64_t)1 << 62)

/* The arguments of an init call that do not go into struct request_spec as they are. */
struct init_call {
    const char *name;
    MPI_Count count;
    MPI_Datatype datatype;
    MPI_Comm comm;
    MPI_Info info;
};

/* Checks the rank and the tag, and fills in spec->world_rank. */
static int check_envelope(const struct init_call *call, struct request_spec *spec)
{
    if (spec->rank == MPI_ANY_SOURCE)
        return error_code(MPI_ERR_RANK, call->name, "the wildcard MPI_ANY_SOURCE is not allowed");
    if (spec->tag == MPI_ANY_TAG)
        return error_code(MPI_ERR_TAG, call->name, "the wildcard MPI_ANY_TAG is not allowed");
    int *highest_tag, found;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highest_tag, &found);
    if (spec->tag < 0 || spec->tag > *highest_tag)
        return error_code(MPI_ERR_TAG, call->name, "tag %d is outside 0 to %d", spec->tag,
                          *highest_tag);
    if (spec->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (spec->rank < 0 || spec->rank >= comm_peer_count(spec->comm))
        return error_code(MPI_ERR_RANK, call->name, "rank %d is outside 0 to %d", spec->rank,
                          comm_peer_count(spec->comm) - 1);
    spec->world_rank = comm_world_rank(spec->comm, spec->rank);
    if (spec->world_rank == MPI_UNDEFINED)
        return error_code(MPI_ERR_RANK, call->name, "rank %d is in another job", spec->rank);
    return MPI_SUCCESS;
}

static int read_hints(const struct init_call *call, struct request_spec *spec)
{
    struct settings chosen = settings;
    char text[MPI_MAX_INFO_VAL + 1], cause[CAUSE_SIZE];
    int found = 0;
    if (call->info != MPI_INFO_NULL)
        PMPI_Info_get(call->info, "partix_route", MPI_MAX_INFO_VAL, text, &found);
    if (found && !settings_parse("partix_route", text, &chosen, cause, sizeof cause))
        return error_code(MPI_ERR_INFO_VALUE, call->name, "%s", cause);
    spec->preferred = chosen.route;
    return MPI_SUCCESS;
}

/* Checks the counts, the datatype and the buffer, and fills in spec->layout. */
static int flatten(const struct init_call *call, struct request_spec *spec)
{
    if (spec->partitions < 1)
        return error_code(MPI_ERR_ARG, call->name, "partitions is %d, but must be at least 1",
                          spec->partitions);
    int64_t elements;
    if (call->count < 0 || __builtin_mul_overflow(call->count, spec->partitions, &elements))
        return error_code(MPI_ERR_COUNT, call->name, "count %lld %s", (long long)call->count,
                          call->count < 0 ? "is negative" : "overflows the size of the message");
    if (call->datatype != MPI_DATATYPE_NULL && !datatype_is_committed(call->datatype))
        return error_code(MPI_ERR_TYPE, call->name, "the datatype is not committed");
    const char *cause;
    int error_class = datatype_flatten(call->datatype, (uint64_t)elements, &spec->layout, &cause);
    if (error_class != MPI_SUCCESS)
        return error_code(error_class, call->name, "%s", cause);
    if (spec->layout->size > MAX_MESSAGE_BYTES)
        return error_code(MPI_ERR_COUNT, call->name, "the message exceeds the limit of 2^62 bytes");
    if (!spec->buffer && spec->layout->size && spec->layout->low == 0 &&
        spec->rank != MPI_PROC_NULL)
        return error_code(MPI_ERR_BUFFER, call->name, "the buffer is null");
    return MPI_SUCCESS;
}

static void warn_once_of_tcp(const struct request_spec *spec)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (spec->rank != MPI_PROC_NULL && transport.peers[spec->world_rank].mpi_is_faster &&
        !atomic_flag_test_and_set_explicit(&warned, memory_order_relaxed))
        (void)fprintf(stderr,
                      "partix: warning: rank %d reaches rank %d by TCP, since UCX cannot use the "
                      "hosts' fast network\n",
                      transport.rank, spec->world_rank);
}

static int init(const struct init_call *call, struct request_spec spec, MPIX_Request *request)
{
    spec.comm = runtime_running() && call->comm != MPI_COMM_NULL ? comm_acquire(call->comm) : NULL;
    if (!spec.comm) {
        const char *cause =
            call->comm == MPI_COMM_NULL ? "the communicator is MPI_COMM_NULL"
            : runtime_running()
                ? "partix did not see this communicator being made; link it before MPI"
                : "partix is not running; link it before MPI, or call MPIX_Init";
        return comm_raise_on(call->comm, error_code(MPI_ERR_COMM, call->name, "%s", cause));
    }
    int code = request ? check_envelope(call, &spec)
                       : error_code(MPI_ERR_ARG, call->name, "the request pointer is null");
    if (code == MPI_SUCCESS)
        code = read_hints(call, &spec);
    if (code == MPI_SUCCESS)
        code = flatten(call, &spec);
    if (code == MPI_SUCCESS && request) {
        struct failure failure;
        struct partix_request *created = request_create(&spec, &failure);
        if (created) {
            warn_once_of_tcp(&spec);
            *request = created;
            return MPI_SUCCESS;
        }
        code = failure_code(call->name, &failure);
    }
    free(spec.layout);
    comm_release(spec.comm);
    return comm_raise_on(call->comm, code);
}

int MPIX_Psend_init(const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
                    int dest, int tag, MPI_Comm comm, MPI_Info info, MPIX_Request *request)
{
    struct init_call call = {__func__, count, datatype, comm, info};
    struct request_spec spec = {
        .sends = true, .buffer = (char *)buf, .partitions = partitions, .rank = dest, .tag = tag};
    return init(&call, spec, request);
}

int MPIX_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source,
                    int tag, MPI_Comm comm, MPI_Info info, MPIX_Request *request)
{
    struct init_call call = {__func__, count, datatype, comm, info};
    struct request_spec spec = {
        .buffer = buf, .partitions = partitions, .rank = source, .tag = tag};
    return init(&call, spec, request);
}

int MPIX_Request_free(MPIX_Request *request)
{
    struct partix_request *freed = request ? *request : NULL;
    if (!freed)
        return REFUSE(freed, MPI_ERR_REQUEST, "the request is null");
    const char *obstacle = freed->ops->free(freed);
    if (obstacle)
        return REFUSE(freed, MPI_ERR_REQUEST, "%s", obstacle);
    *request = MPIX_REQUEST_NULL;
    return MPI_SUCCESS;
}

int MPIX_Cancel(MPIX_Request *request)
{
    struct partix_request *target = request ? *request : NULL;
    if (target && target->kind != REQUEST_PAIR)
        return refuse_kind(__func__, target);
    return REFUSE(target, MPI_ERR_REQUEST, "a partitioned request cannot be cancelled, %s",
                  target && request_active(target) ? "and this one is active" : "active or not");
}

static int refuse_start(const char *call, struct partix_request *request)
{
    if (!request)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is null");
    if (request->kind == REQUEST_MESSAGE)
        return refuse_kind(call, request);
    int code = request->ops->result(call, request, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS)
        return comm_raise(request->comm, code);
    return REFUSE_AS(call, request, MPI_ERR_REQUEST,
                     "the request is already active, or listed twice");
}

int MPIX_Start(MPIX_Request *request)
{
    if (request && *request && REQUEST_OP(*request, start, *request))
        return MPI_SUCCESS;
    return refuse_start(__func__, request ? *request : NULL);
}

int MPIX_Startall(int count, MPIX_Request requests[])
{
    int code = check_array(__func__, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    /* Check every request before starting any. `listed` detects one that appears twice. */
    int startable = 0;
    while (startable < count && requests[startable] && !requests[startable]->listed &&
           !REQUEST_OP(requests[startable], pending, requests[startable]))
        requests[startable++]->listed = true;
    for (int i = 0; i < startable; i++)
        requests[i]->listed = false;
    if (startable < count)
        return refuse_start(__func__, requests[startable]);

    /* Receives first: a sender that finds its receiver started has less to wait for. */
    for (int sends = 0; sends < 2; sends++) {
        for (int i = 0; i < count && code == MPI_SUCCESS; i++) {
            if (requests[i]->link.sends == sends && !REQUEST_OP(requests[i], start, requests[i]))
                code = refuse_start(__func__, requests[i]);
        }
    }
    return code;
}

int partix_request_is_active(MPIX_Request request)
{
    return request && request_active(request);
}

const char *partix_request_route(MPIX_Request request)
{
    return request ? request_route_name(request) : "none";
}
