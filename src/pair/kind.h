/* SPDX-License-Identifier: BSD-3-Clause */
/* The kinds of MPIX_Request, and the operations through which the API reaches each. */
#ifndef PARTIX_PAIR_KIND_H
#define PARTIX_PAIR_KIND_H

#include <mpi.h>
#include <stdbool.h>

struct partix_request;

enum request_kind {
    REQUEST_PAIR,      /* one side of a partitioned send and receive */
    REQUEST_COMPOSITE, /* made of pairs; see request/composite.h */
    REQUEST_MESSAGE    /* an ordinary MPI message in stream order */
};

/* The operations of one kind of request. None calls an error handler, except as `result_raises`
 * says. */
struct request_ops {
    /* Returns why the host can neither test nor wait for the request, or NULL if it can. A kind
     * with no such restriction leaves this member NULL. */
    const char *(*obstacle)(const struct partix_request *request);

    /* Whether a completion call has anything to report: the request is active, or has failed. */
    bool (*pending)(struct partix_request *request);

    /* Makes progress on a pending request. True when the caller can stop waiting, which includes
     * after a failure. */
    bool (*done)(struct partix_request *request);

    /* Fills in the status of a request that is done, and returns its error code. `call` is the
     * function name for error messages. */
    int (*result)(const char *call, struct partix_request *request, MPI_Status *status);
    bool result_raises; /* the error handler has been called by the time `result` returns */

    /* Makes a request that is done inactive, or frees it and nulls the handle. */
    void (*finish)(struct partix_request **handle);

    /* Begins a round. False if the request is pending. */
    bool (*start)(struct partix_request *request);

    /* Frees the request and returns NULL, or changes nothing and returns why it cannot be freed. */
    const char *(*free)(struct partix_request *request);
};

/* Sets the empty status, which MPI prescribes for a null or inactive request. */
static inline void status_set_empty(MPI_Status *status)
{
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    status->MPI_ERROR = MPI_SUCCESS;
    PMPI_Status_set_elements_x(status, MPI_BYTE, 0);
    PMPI_Status_set_cancelled(status, 0);
}

#endif
