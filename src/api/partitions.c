/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPIX_ calls that mark, poll and prepare partitions from the host. */
#include "api/report.h"
#include "request/direct_setup.h"

#include <partix.h>

static int check_partition(const char *call, struct partix_request *request, int partition)
{
    if (partition >= 0 && partition < request->partitions)
        return MPI_SUCCESS;
    if (request->kind != REQUEST_PAIR)
        return refuse_kind(call, request);
    return REFUSE_AS(call, request, MPI_ERR_ARG, "partition %d is out of range: there are %d",
                     partition, request->partitions);
}

int check_marks(const char *call, struct partix_request *request, int low, int high)
{
    if (!request)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is null");
    if (!request->link.sends)
        return request->kind != REQUEST_PAIR
                   ? refuse_kind(call, request)
                   : REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is a receive");
    if (low > high)
        return REFUSE_AS(call, request, MPI_ERR_ARG, "low %d is above high %d", low, high);
    return check_partition(call, request, low < 0 ? low : high);
}

static int report_mark(const char *call, struct partix_request *request, enum mark_result result,
                       int culprit)
{
    if (result == MARK_INACTIVE)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is inactive");
    if (result == MARK_TWICE)
        return REFUSE_AS(call, request, MPI_ERR_ARG, "partition %d is marked twice in this round",
                         culprit);
    return MPI_SUCCESS;
}

/* The slow path of MPIX_Pready, kept out of line so that the fast paths stay short. */
__attribute__((noinline)) static int mark_one(int partition, MPIX_Request request)
{
    const char *call = "MPIX_Pready";
    if (UNLIKELY(!request || !request->link.sends ||
                 (unsigned)partition >= (unsigned)request->partitions))
        return check_marks(call, request, partition, partition);
    return report_mark(call, request, request_mark_one(request, partition), partition);
}

int(MPIX_Pready)(int partition, MPIX_Request request)
{
    return request && (request_mark_staged(request, partition) ||
                       request_mark_logged(request, partition))
               ? MPI_SUCCESS
               : mark_one(partition, request);
}

int(MPIX_Pready_range)(int low, int high, MPIX_Request request)
{
    int code = check_marks(__func__, request, low, high), culprit = 0;
    if (code != MPI_SUCCESS)
        return code;
    enum mark_result result =
        request_mark(request, (struct range){low, high - low + 1}, NULL, &culprit);
    return report_mark(__func__, request, result, culprit);
}

int(MPIX_Pready_list)(int length, const int partitions[], MPIX_Request request)
{
    int code = check_marks(__func__, request, 0, 0), culprit = 0;
    if (code != MPI_SUCCESS)
        return code;
    if (length < 0 || (length > 0 && !partitions))
        return REFUSE(request, MPI_ERR_ARG, "the list %s",
                      length < 0 ? "has a negative length" : "is null");
    for (int i = 0; i < length && code == MPI_SUCCESS; i++)
        code = check_partition(__func__, request, partitions[i]);
    if (code != MPI_SUCCESS)
        return code;
    enum mark_result result =
        request_mark(request, (struct range){0, length}, length ? partitions : &length, &culprit);
    return report_mark(__func__, request, result, culprit);
}

static int check_poll(const char *call, struct partix_request *request, bool has_results)
{
    if (!has_results)
        return REFUSE_AS(call, request, MPI_ERR_ARG, "a result pointer is null");
    if (request && request->link.sends)
        return REFUSE_AS(call, request, MPI_ERR_REQUEST, "the request is a send");
    return MPI_SUCCESS;
}

static int conclude_poll(const char *call, struct partix_request *request, bool flag)
{
    if (flag)
        return report_failure(call, request);
    keep_polling();
    return MPI_SUCCESS;
}

int(MPIX_Parrived)(MPIX_Request request, int partition, int *flag)
{
    int code = check_poll(__func__, request, flag);
    if (code == MPI_SUCCESS && request)
        code = check_partition(__func__, request, partition);
    if (code != MPI_SUCCESS || !flag)
        return code;
    *flag = 1;
    if (!request || !request_active(request))
        return MPI_SUCCESS;
    *flag = request_arrived(request, partition);
    return conclude_poll(__func__, request, *flag);
}

int MPIX_Parrived_any(MPIX_Request request, int *partition, int *flag)
{
    int code = check_poll(__func__, request, partition && flag);
    if (code != MPI_SUCCESS || !partition || !flag)
        return code;
    if (request && request->kind != REQUEST_PAIR)
        return refuse_kind(__func__, request);
    *flag = 1;
    *partition = MPI_UNDEFINED;
    if (!request || !request_active(request))
        return MPI_SUCCESS;
    *flag = request_arrived_any(request, partition);
    return conclude_poll(__func__, request, *flag);
}

static int prepare(const char *call, int count, MPIX_Request requests[])
{
    int code = check_array(call, count, requests);
    for (int i = 0; i < count && code == MPI_SUCCESS; i++) {
        if (!requests[i] || !request_can_prepare(requests[i]))
            return REFUSE_AS(call, requests[i], MPI_ERR_REQUEST, "the request is %s",
                             requests[i] ? "inactive" : "null");
        if (requests[i]->kind != REQUEST_PAIR)
            return refuse_kind(call, requests[i]);
    }
    if (code == MPI_SUCCESS)
        direct_setup_settle(count, requests);
    /* Receives first: a send waits until its receive is ready, so two ranks that both began with
     * their sends could deadlock. */
    for (int sends = 0; sends < 2; sends++) {
        for (int i = 0; i < count && code == MPI_SUCCESS; i++) {
            if (requests[i]->link.sends != sends)
                continue;
            while (request_active(requests[i]) && !request_prepared(requests[i]))
                keep_waiting();
            code = report_failure(call, requests[i]);
        }
    }
    return code;
}

int MPIX_Pbuf_prepare(MPIX_Request request)
{
    return prepare(__func__, 1, &request);
}

int MPIX_Pbuf_prepareall(int count, MPIX_Request requests[])
{
    return prepare(__func__, count, requests);
}
