/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Lets a program that uses the partitioned calls of NVIDIA's MPI-ACX recompile on partix.
 *
 * partix.h already has those calls under the same names, and its host Pready and Parrived take a
 * pointer to a request as MPI-ACX's do. What differs:
 * - A handle is not a void pointer. Compare it with MPIX_REQUEST_NULL or MPIX_PREQUEST_NULL, and do
 *   not cast a Prequest, which is two pointers wide.
 * - Kernels need no -rdc, and MPI need not run at MPI_THREAD_MULTIPLE.
 * - The enqueued ordinary messages (MPIX_Isend_enqueue, MPIX_Irecv_enqueue and their waits) are not
 *   mapped. MPICH 4.1 and later declare other calls under those names.
 */
#ifndef PARTIX_MPI_ACX_H
#define PARTIX_MPI_ACX_H

/* Such programs count on this header for CUDA's declarations. */
#include <cuda.h>
#include <cuda_runtime.h>

#include <partix.h>

#endif
