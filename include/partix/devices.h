/* SPDX-License-Identifier: BSD-3-Clause */
/* GPU detection and selection. Include <partix.h>, not this file. */
#ifndef PARTIX_DEVICES_H
#define PARTIX_DEVICES_H

#include <mpi.h>

#include <partix/detail/compiler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 1 if partix was built with CUDA (the macro PARTIX_CUDA_SUPPORT), a driver works, and this process
 * sees a usable GPU; otherwise 0. Any thread may ask at any time, also before MPI_Init. It
 * initialises the driver, which reads CUDA_VISIBLE_DEVICES at that point, but creates no context.
 * MPIX_Query_cuda_support is different: it says whether the MPI library's own calls accept device
 * memory. */
PARTIX_API int partix_query_cuda_support(void);

/* Optional, and collective over an intracommunicator. Gives each rank a GPU and makes it current on
 * the calling thread, as cudaSetDevice does. Other threads call cudaSetDevice(*device).
 *
 * The ranks of each host take the entries of PARTIX_DEVICES round-robin. An entry is a CUDA device
 * number; repeats share a GPU. Without a list they take all usable GPUs.
 *
 * `*sharers` becomes a new communicator, for the caller to free, of the ranks that got the same
 * physical GPU. If `sharers` is NULL, a line is printed on stderr for each shared GPU instead.
 * `device` may be NULL.
 *
 * A bad list (MPI_ERR_ARG) or a rank without a GPU (MPI_ERR_OTHER) fails the call on every rank,
 * through the communicator's error handler, and leaves the current device as it was. */
PARTIX_API int partix_bind_device(MPI_Comm comm, int *device, MPI_Comm *sharers);

#ifdef __cplusplus
}
#endif

#endif
