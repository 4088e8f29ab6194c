/* SPDX-License-Identifier: BSD-3-Clause */
/* For programs that use the standard MPI_ names (libpartix-mpi.so) and also need the extensions in
 * <partix.h>. */
#ifndef PARTIX_MPI_H
#define PARTIX_MPI_H

#include <partix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The partix request behind what MPI_Psend_init or MPI_Precv_init returned, or MPIX_REQUEST_NULL if
 * the request belongs to the MPI library. Both handles name one request, and calls on them may be
 * mixed freely, except that only MPI_Request_free may free it. Never enters MPI. */
PARTIX_API MPIX_Request partix_request_from_mpi(MPI_Request request);

#ifdef __cplusplus
}
#endif

#endif
