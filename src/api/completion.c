/* SPDX-License-Identifier: BSD-3-Clause */
/* MPIX_Wait and MPIX_Test in all their forms, for every kind of request. */
#include "api/report.h"

#include <partix.h>

static inline bool is_pending(struct partix_request *request)
{
    return request && REQUEST_OP(request, pending, request);
}

static inline bool is_done(struct partix_request *request)
{
    return REQUEST_OP(request, done, request);
}

static void set_empty(MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        status_set_empty(status);
}

/* The first failure among a call's completions. */
struct first_failure {
    int code;
    struct partix_request *unraised; /* the failed request, unless the error handler has run */
};

/* Fills in the status of a request that is done, and records its error if that is the first. */
static inline void fill_status(const char *call, struct partix_request *request, MPI_Status *status,
                               struct first_failure *failure)
{
    int code = REQUEST_OP(request, result, call, request, status);
    if (UNLIKELY(code != MPI_SUCCESS) && failure->code == MPI_SUCCESS)
        *failure = (struct first_failure){code, request->ops->result_raises ? NULL : request};
}

static inline void complete(const char *call, MPIX_Request *handle, MPI_Status *status,
                            struct first_failure *failure)
{
    fill_status(call, *handle, status, failure);
    REQUEST_OP(*handle, finish, handle);
}

/* The error handler gets the request's own error rather than MPI_ERR_IN_STATUS, so that a fatal
 * handler prints the cause. */
static inline int raise_first_failure(struct first_failure failure)
{
    return UNLIKELY(failure.unraised) ? comm_raise(failure.unraised->comm, failure.code)
                                      : failure.code;
}

static int raise_for_array(struct first_failure failure, const MPI_Status *statuses)
{
    int code = raise_first_failure(failure);
    return code == MPI_SUCCESS || statuses == MPI_STATUSES_IGNORE ? code : MPI_ERR_IN_STATUS;
}

static inline int complete_one(const char *call, MPIX_Request *handle, MPI_Status *status)
{
    struct first_failure failure = {0};
    complete(call, handle, status, &failure);
    return raise_first_failure(failure);
}

static const char *host_obstacle(const struct partix_request *request, const void *unused)
{
    (void)unused;
    return request->ops->obstacle ? request->ops->obstacle(request) : NULL;
}

int check_obstacles(const char *call, int count, const MPIX_Request requests[],
                    const char *(*obstacle)(const struct partix_request *, const void *),
                    const void *context)
{
    const char *cause = NULL;
    int checked = 0;
    for (; checked < count && !cause; checked++) {
        struct partix_request *request = requests[checked];
        if (request && request->kind != REQUEST_PAIR) {
            cause = request->listed ? "the request is listed twice" : obstacle(request, context);
            request->listed = true;
        }
    }
    for (int i = 0; i < checked; i++) {
        if (requests[i])
            requests[i]->listed = false;
    }
    return cause ? REFUSE_AS(call, requests[checked - 1], MPI_ERR_REQUEST, "%s", cause)
                 : MPI_SUCCESS;
}

/* Validates a completion call's requests before it changes any. Pairs can always be completed. */
static inline int check_requests(const char *call, int count, const MPIX_Request requests[])
{
    int code = check_array(call, count, requests);
    for (int i = 0; i < count && code == MPI_SUCCESS; i++) {
        if (requests[i] && UNLIKELY(requests[i]->kind != REQUEST_PAIR))
            return check_obstacles(call, count, requests, host_obstacle, NULL);
    }
    return code;
}

static int null_result(const char *call)
{
    return comm_raise(NULL, error_code(MPI_ERR_ARG, call, "a pointer argument is null"));
}

static inline int wait_for(const char *call, MPIX_Request *request, MPI_Status *status)
{
    if (!is_pending(*request)) {
        set_empty(status);
        return MPI_SUCCESS;
    }
    while (!is_done(*request))
        keep_waiting();
    return complete_one(call, request, status);
}

int MPIX_Wait(MPIX_Request *request, MPI_Status *status)
{
    if (!request)
        return null_result(__func__);
    int code = check_requests(__func__, 1, request);
    return code != MPI_SUCCESS ? code : wait_for(__func__, request, status);
}

static int test(const char *call, MPIX_Request *request, bool completes, int *flag,
                MPI_Status *status)
{
    if (!request || !flag)
        return null_result(call);
    int code = check_requests(call, 1, request);
    if (code != MPI_SUCCESS)
        return code;
    if (*request)
        mpi_progress_nonblocking();
    *flag = 1;
    if (!is_pending(*request)) {
        set_empty(status);
        return MPI_SUCCESS;
    }
    if (!is_done(*request)) {
        *flag = 0;
        progress_pause();
        return MPI_SUCCESS;
    }
    if (completes)
        return complete_one(call, request, status);
    struct first_failure failure = {0};
    fill_status(call, *request, status, &failure);
    return raise_first_failure(failure);
}

int MPIX_Test(MPIX_Request *request, int *flag, MPI_Status *status)
{
    return test(__func__, request, true, flag, status);
}

int MPIX_Request_get_status(MPIX_Request request, int *flag, MPI_Status *status)
{
    return test(__func__, &request, false, flag, status);
}

/* Polls every request from index `first` on, since each may have data to copy. Returns the index of
 * the first that is not done, or `count`. */
static inline int poll_all(int count, MPIX_Request requests[], int first)
{
    int undone = count;
    for (int i = first; i < count; i++) {
        if (is_pending(requests[i]) && !is_done(requests[i]) && undone == count)
            undone = i;
    }
    return undone;
}

static int complete_all(const char *call, int count, MPIX_Request requests[], MPI_Status *statuses)
{
    struct first_failure failure = {0};
    for (int i = 0; i < count; i++) {
        if (is_pending(requests[i]))
            complete(call, &requests[i], status_at(statuses, i), &failure);
        else
            set_empty(status_at(statuses, i));
    }
    return raise_for_array(failure, statuses);
}

int MPIX_Waitall(int count, MPIX_Request requests[], MPI_Status *statuses)
{
    int code = check_requests(__func__, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    for (int undone = 0; (undone = poll_all(count, requests, undone)) < count;)
        keep_waiting();
    return complete_all(__func__, count, requests, statuses);
}

int MPIX_Testall(int count, MPIX_Request requests[], int *flag, MPI_Status *statuses)
{
    if (!flag)
        return null_result(__func__);
    int code = check_requests(__func__, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    mpi_progress_nonblocking();
    *flag = poll_all(count, requests, 0) == count;
    if (*flag)
        return complete_all(__func__, count, requests, statuses);
    progress_pause();
    return MPI_SUCCESS;
}

/* Puts the indices of up to `limit` requests that are done in `indices`. Returns how many, or
 * MPI_UNDEFINED if no request is pending. */
static int find_done(int count, MPIX_Request requests[], bool waits, int limit, int indices[])
{
    /* A search for one request resumes after the last one found, so that a loop of Waitany calls
     * over a long array takes linear time. */
    static FAST_THREAD_LOCAL int resume;
    int first = limit == 1 && resume < count ? resume : 0;
    if (!waits)
        mpi_progress_nonblocking();
    for (;;) {
        int found = 0;
        bool any = false;
        for (int polled = 0, i = first; polled < count && found < limit; polled++) {
            if (is_pending(requests[i])) {
                any = true;
                if (is_done(requests[i]))
                    indices[found++] = i;
            }
            i = i + 1 < count ? i + 1 : 0;
        }
        if (found && limit == 1)
            resume = indices[0] + 1;
        if (found || !any)
            return any ? found : MPI_UNDEFINED;
        if (!waits) {
            progress_pause();
            return 0;
        }
        keep_waiting();
    }
}

static int complete_any(const char *call, bool waits, int count, MPIX_Request requests[],
                        int *index, int *flag, MPI_Status *status)
{
    if (!index || !flag)
        return null_result(call);
    int code = check_requests(call, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    *index = MPI_UNDEFINED;
    int found = find_done(count, requests, waits, 1, index);
    *flag = found != 0;
    if (found == 1)
        return complete_one(call, &requests[*index], status);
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
    int code = check_requests(call, count, requests);
    if (code != MPI_SUCCESS)
        return code;
    *completed = find_done(count, requests, waits, count, indices);
    struct first_failure failure = {0};
    for (int i = 0; *completed != MPI_UNDEFINED && i < *completed; i++)
        complete(call, &requests[indices[i]], status_at(statuses, i), &failure);
    return raise_for_array(failure, statuses);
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
