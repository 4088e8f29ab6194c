/* SPDX-License-Identifier: BSD-3-Clause */
/* Argument checks, error reporting and wait loops that the MPIX_ entry points share. */
#ifndef PARTIX_API_REPORT_H
#define PARTIX_API_REPORT_H

#include "base/error.h"
#include "base/running.h"
#include "base/util.h"
#include "comm/mpi_progress.h"
#include "progress/thread.h"
#include "request/request.h"

#include <partix.h>

/* Makes an error code that names the calling function, gives it to the error handler of the
 * request's communicator, and returns it. `request` may be null. */
#define REFUSE(request, error_class, ...)                                                          \
    comm_raise((request) ? (request)->comm : NULL, error_code(error_class, __func__, __VA_ARGS__))

/* Like REFUSE, but the error names `call`. */
#define REFUSE_AS(call, request, error_class, ...)                                                 \
    comm_raise((request) ? (request)->comm : NULL, error_code(error_class, call, __VA_ARGS__))

static inline int failure_code(const char *call, const struct failure *failure)
{
    return error_code(failure->error_class, call, "%s", failure->cause);
}

/* If the request has failed, calls the error handler and returns the code. Else MPI_SUCCESS. */
static inline int report_failure(const char *call, struct partix_request *request)
{
    if (!UNLIKELY(request_failed(request)))
        return MPI_SUCCESS;
    return comm_raise(request->comm, failure_code(call, &request->link.failure));
}

static inline int not_running_code(const char *call)
{
    return error_code(MPI_ERR_OTHER, call,
                      "partix is not running; link it before MPI, or call MPIX_Init");
}

static inline MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index];
}

static inline int check_array(const char *call, int count, const void *array)
{
    if (count < 0)
        return comm_raise(NULL, error_code(MPI_ERR_COUNT, call, "count %d is negative", count));
    if (count > 0 && !array)
        return comm_raise(NULL, error_code(MPI_ERR_ARG, call, "the array of requests is null"));
    return MPI_SUCCESS;
}

/* Raises the error for an enqueued message in a call that needs partitions or rounds. */
static inline int refuse_kind(const char *call, struct partix_request *request)
{
    return REFUSE_AS(
        call, request, MPI_ERR_REQUEST, "%s",
        request->kind == REQUEST_MESSAGE
            ? "the request is an enqueued message, which can only be completed or freed"
            : "the request is made of several pairs, and has no partitions of its own");
}

/* Raises an error if a request other than a pair appears twice in the array, or if `obstacle`
 * returns a reason why the call cannot take that request. */
int check_obstacles(const char *call, int count, const MPIX_Request requests[],
                    const char *(*obstacle)(const struct partix_request *, const void *context),
                    const void *context);

/* Raises an error unless the request is a send that has partitions `low` to `high`. */
int check_marks(const char *call, struct partix_request *request, int low, int high);

/* A blocking call runs this after each poll that found nothing. */
static inline void keep_waiting(void)
{
    progress_pause();
    mpi_progress_blocking();
}

/* Like keep_waiting, for a nonblocking call. The program's next call may be a long time away. */
static inline void keep_polling(void)
{
    progress_pause();
    mpi_progress_nonblocking();
}

#endif
