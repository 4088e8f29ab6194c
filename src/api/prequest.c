/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that create and free Prequests, the host's out-of-line steps for them, and the calls
 * that enqueue a partitioned request's operations on a stream. */
#include "request/prequest.h"
#include "api/report.h"
#include "progress/engine.h"
#include "request/stream.h"
#include "trace/track.h"

#include <partix.h>

static int create(struct partix_request *request, bool for_cuda, MPIX_Prequest *prequest)
{
    const char *call = "MPIX_Prequest_create";
    if (!request)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is null");
    if (request->kind != REQUEST_PAIR)
        return refuse_kind(call, request);
    if (!prequest)
        return REFUSE_AS(call, request, MPI_ERR_ARG, "the Prequest pointer is null");
    struct failure failure;
    struct flag_state *state = prequest_create(request, for_cuda, &failure);
    if (!state)
        return comm_raise(request->comm, failure_code(call, &failure));
    *prequest = (MPIX_Prequest){&state->cpu, state->kernel_view};
    return MPI_SUCCESS;
}

int MPIX_Prequest_create(MPIX_Request request, MPIX_Prequest *prequest)
{
    return create(request, false, prequest);
}

int partix_prequest_create_cuda(MPIX_Request request, MPIX_Prequest *prequest)
{
    return create(request, true, prequest);
}

/* Only nulls the handle. The memory behind it belongs to the request, which may be freed
 * already. */
int MPIX_Prequest_free(MPIX_Prequest *prequest)
{
    if (!prequest || !prequest->host)
        return comm_raise(NULL, error_code(MPI_ERR_ARG, __func__, "the Prequest is null"));
    *prequest = MPIX_PREQUEST_NULL;
    return MPI_SUCCESS;
}

/* Called after a CPU thread has marked a partition through a Prequest. Sends the partition at once
 * if the payload is in device memory, or if the progress thread is not spinning. */
void partix_cpu_marked(struct partix_request *request, int partition)
{
    if (UNLIKELY(request->link.track))
        track_step(request->link.track, EVENT_READY,
                   partix_load(&request->flag_state->flags[partition]) / 4,
                   (struct range){partition, 1});
    if (request->flag_state->staged || !progress_spinning()) {
        lock_take(&engine_lock);
        /* Since the mark, the engine may have sent the partition and another thread may have begun
         * the next round, so check the flag's round. Acquires [mark]. */
        if (flags_in_round(request->flag_state) &&
            partix_acquire(&request->flag_state->flags[partition]) / 4 == request->link.round)
            flags_send(request->flag_state, (struct range){partition, 1});
        progress_leave();
    }
}

bool partix_cpu_arrived(struct partix_request *request, int partition)
{
    if (!request_active(request))
        return true;
    if (request_arrived(request, partition))
        return !request_failed(request);
    progress_pause();
    return false;
}

int partix_cpu_next_round(struct partix_request *request)
{
    if (!request_active(request)) {
        partix_record_misuse(&request->flag_state->cpu, PARTIX_INACTIVE, 0);
        return partix_result(PARTIX_INACTIVE);
    }
    while (!request_done(request))
        progress_pause();
    if (request_failed(request))
        return MPI_ERR_OTHER;
    lock_take(&engine_lock);
    flags_start(request->flag_state);
    progress_leave();
    return MPI_SUCCESS;
}

static int check_enqueue(const char *call, struct partix_request *request, bool starts)
{
    if (!request)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is null");
    if (request->kind != REQUEST_PAIR)
        return refuse_kind(call, request);
    if (!request->flag_state || !request->flag_state->kernel_view)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST,
                         "the request has no Prequest for a GPU; call MPIX_Prequest_create first, "
                         "with a device selected");
    return starts ? report_failure(call, request) : MPI_SUCCESS;
}

static int enqueue_rounds(const char *call, bool starts, int count, MPIX_Request requests[],
                          partix_stream stream)
{
    int code = check_array(call, count, requests);
    for (int i = 0; i < count && code == MPI_SUCCESS; i++)
        code = check_enqueue(call, requests[i], starts);
    struct failure failure;
    if (code == MPI_SUCCESS && !stream_enqueue_rounds(starts, count, requests, stream, &failure))
        return comm_raise(requests[0]->comm, failure_code(call, &failure));
    return code;
}

int MPIX_Pstart_enqueue(int count, MPIX_Request requests[], partix_stream stream)
{
    return enqueue_rounds(__func__, true, count, requests, stream);
}

int MPIX_Pwait_enqueue(int count, MPIX_Request requests[], partix_stream stream)
{
    return enqueue_rounds(__func__, false, count, requests, stream);
}

int MPIX_Pready_enqueue(int low, int high, MPIX_Request request, partix_stream stream)
{
    int code = check_marks(__func__, request, low, high);
    if (code == MPI_SUCCESS)
        code = check_enqueue(__func__, request, false);
    struct failure failure;
    if (code == MPI_SUCCESS &&
        !stream_enqueue_marks(request, (struct range){low, high - low + 1}, stream, &failure))
        return comm_raise(request->comm, failure_code(__func__, &failure));
    return code;
}
