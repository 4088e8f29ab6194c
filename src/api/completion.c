/* SPDX-License-Identifier: BSD-3-Clause */
/* Wait and Test, in all their forms. */
#include "api/report.h"

#include <partix.h>

/* Whether a completion call has anything to say about the request. */
static inline bool engaged(struct partix_request *request)
{
    return request && (request_active(request) || request_failed(request));
}

static void set_empty(MPI_Status *status)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    status->MPI_ERROR = MPI_SUCCESS;
    PMPI_Status_set_elements_x(status, MPI_BYTE, 0);
    PMPI_Status_set_cancelled(status, 0);
}

/* Fills in the status of a request that is done, and returns its error code. */
static inline int describe(const char *call, struct partix_request *request, MPI_Status *status)
{
    int code = UNLIKELY(request_failed(request)) ? failure_code(call, &request->link.failure)
                                                 : MPI_SUCCESS;
    if (status != MPI_STATUS_IGNORE) {
        *status = request->status;
        status->MPI_ERROR = code;
    }
    return code;
}

static inline int raise_if(struct partix_request *request, int code)
{
    return UNLIKELY(code != MPI_SUCCESS) ? comm_raise(request->comm, code) : code;
}

static inline int complete(const char *call, struct partix_request *request, MPI_Status *status)
{
    int code = describe(call, request, status);
    request_finish(request);
    return code;
}

/* The first failure among several completions. */
struct verdict {
    struct partix_request *request;
    int code;
};

static void record(struct verdict *verdict, struct partix_request *request, int code)
{
    if (code != MPI_SUCCESS && !verdict->request)
        *verdict = (struct verdict){request, code};
}

/* The handler gets the cause itself, so that a fatal one prints it. */
static int pronounce(struct verdict verdict, const MPI_Status *statuses)
{
    if (!verdict.request)
        return MPI_SUCCESS;
    comm_raise(verdict.request->comm, verdict.code);
    return statuses == MPI_STATUSES_IGNORE ? verdict.code : MPI_ERR_IN_STATUS;
}

static int null_result(const char *call)
{
    return comm_raise(NULL, error_code(MPI_ERR_ARG, call, "a pointer argument is null"));
}

int MPIX_Wait(MPIX_Request *request, MPI_Status *status)
{
    if (!request)
        return null_result(__func__);
    if (!engaged(*request)) {
        set_empty(status);
        return MPI_SUCCESS;
    }
    while (!request_done(*request))
        keep_waiting();
    return raise_if(*request, complete(__func__, *request, status));
}

static int test(const char *call, struct partix_request *request, bool completes, int *flag,
                MPI_Status *status)
{
    *flag = 1;
    if (!engaged(request)) {
        set_empty(status);
        return MPI_SUCCESS;
    }
    if (request_done(request))
        return raise_if(request, completes ? complete(call, request, status)
                                           : describe(call, request, status));
    *flag = 0;
    keep_waiting();
    return MPI_SUCCESS;
}

int MPIX_Test(MPIX_Request *request, int *flag, MPI_Status *status)
{
    return request && flag ? test(__func__, *request, true, flag, status) : null_result(__func__);
}

int MPIX_Request_get_status(MPIX_Request request, int *flag, MPI_Status *status)
{
    return flag ? test(__func__, request, false, flag, status) : null_result(__func__);
}

/* Polls all from `first` on, since each may have copying to do. Returns the first still pending. */
static int poll_all(int count, MPIX_Request requests[], int first)
{
    int pending = count;
    for (int i = first; i < count; i++) {
        if (engaged(requests[i]) && !request_done(requests[i]) && pending == count)
            pending = i;
    }
    if (pending < count)
        keep_waiting();
    return pending;
}

static int complete_all(const char *call, int count, MPIX_Request requests[], MPI_Status *statuses)
{
    struct verdict verdict = {0};
    for (int i = 0; i < count; i++) {
        if (engaged(requests[i]))
            record(&verdict, requests[i], complete(call, requests[i], status_at(statuses, i)));
        else
            set_empty(status_at(statuses, i));
    }
    return pronounce(verdict, statuses);
}

int MPIX_Waitall(int count, MPIX_Request requests[], MPI_Status *statuses)
{
    int code = check_array(__func__, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    for (int pending = 0; pending < count;)
        pending = poll_all(count, requests, pending);
    return complete_all(__func__, count, requests, statuses);
}

int MPIX_Testall(int count, MPIX_Request requests[], int *flag, MPI_Status *statuses)
{
    if (!flag)
        return null_result(__func__);
    int code = check_array(__func__, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    *flag = poll_all(count, requests, 0) == count;
    return *flag ? complete_all(__func__, count, requests, statuses) : MPI_SUCCESS;
}

/* Finds up to `most` requests that are done. Returns how many, or MPI_UNDEFINED if none is engaged.
 */
static int find_done(int count, MPIX_Request requests[], bool waits, int most, int indices[])
{
    /* A search for one goes on behind the last find, so a loop over a long array stays linear. */
    static FAST_THREAD_LOCAL int resume;
    int first = most == 1 && resume < count ? resume : 0;
    for (;;) {
        int found = 0;
        bool any = false;
        for (int looks = 0, i = first; looks < count && found < most; looks++) {
            if (engaged(requests[i])) {
                any = true;
                if (request_done(requests[i]))
                    indices[found++] = i;
            }
            i = i + 1 < count ? i + 1 : 0;
        }
        if (found && most == 1)
            resume = indices[0] + 1;
        if (found || !any)
            return any ? found : MPI_UNDEFINED;
        keep_waiting();
        if (!waits)
            return 0;
    }
}

static int complete_any(const char *call, bool waits, int count, MPIX_Request requests[],
                        int *index, int *flag, MPI_Status *status)
{
    if (!index || !flag)
        return null_result(call);
    int code = check_array(call, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    *index = MPI_UNDEFINED;
    int found = find_done(count, requests, waits, 1, index);
    *flag = found != 0;
    if (found == 1)
        return raise_if(requests[*index], complete(call, requests[*index], status));
    if (*flag)
        set_empty(status);
    return MPI_SUCCESS;
}

int MPIX_Waitany(int count, MPIX_Request requests[], int *index, MPI_Status *status)
{
    int flag;
    return complete_any(__func__, true, count, requests, index, &flag, status);
}

int MPIX_Testany(int count, MPIX_Request requests[], int *index, int *flag, MPI_Status *status)
{
    return complete_any(__func__, false, count, requests, index, flag, status);
}

static int complete_some(const char *call, bool waits, int count, MPIX_Request requests[],
                         int *completed, int indices[], MPI_Status *statuses)
{
    if (!completed || (count > 0 && !indices))
        return null_result(call);
    int code = check_array(call, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    *completed = find_done(count, requests, waits, count, indices);
    struct verdict verdict = {0};
    for (int i = 0; *completed != MPI_UNDEFINED && i < *completed; i++)
        record(&verdict, requests[indices[i]],
               complete(call, requests[indices[i]], status_at(statuses, i)));
    return pronounce(verdict, statuses);
}

int MPIX_Waitsome(int count, MPIX_Request requests[], int *completed, int indices[],
                  MPI_Status *statuses)
{
    return complete_some(__func__, true, count, requests, completed, indices, statuses);
}

int MPIX_Testsome(int count, MPIX_Request requests[], int *completed, int indices[],
                  MPI_Status *statuses)
{
    return complete_some(__func__, false, count, requests, completed, indices, statuses);
}
