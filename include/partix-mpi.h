/* SPDX-License-Identifier: BSD-3-Clause */
/* For programs on the standard names (libpartix-mpi.so) that also want what <partix.h> adds. */
#ifndef PARTIX_MPI_H
#define PARTIX_MPI_H

#include <partix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The partix request behind what MPI_Psend_init or MPI_Precv_init returned, or MPIX_REQUEST_NULL
 * if the request is the MPI library's. Both handles name one request, and calls on them may be
 * mixed freely, except that only MPI_Request_free may free it. Never enters MPI. */
PARTIX_API MPIX_Request partix_request_from_mpi(MPI_Request request);

#ifdef __cplusplus
}
#endif

#endif
