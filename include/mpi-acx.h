/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Lets a program written for NVIDIA's MPI-ACX recompile on partix. See docs/mpi-acx.md.
 *
 * partix.h has the partitioned calls under the same names, and partix/enqueue.h the contract of the
 * enqueued ones. What differs:
 * - A handle is not a void pointer. Compare it with MPIX_REQUEST_NULL or MPIX_PREQUEST_NULL, and do
 *   not cast a Prequest, which is two pointers wide.
 * - Kernels need no -rdc, and only the enqueued calls need MPI_THREAD_MULTIPLE.
 */
#ifndef PARTIX_MPI_ACX_H
#define PARTIX_MPI_ACX_H

/* MPI-ACX programs rely on this header for CUDA's declarations. */
#include <cuda.h>
#include <cuda_runtime.h>

/* This header includes mpi.h, which must come before the macros below: MPICH 4.1 and later declare
 * different functions there under the same four names. */
#include <partix/enqueue.h>

enum { MPIX_QUEUE_CUDA_STREAM = PARTIX_QUEUE_STREAM, MPIX_QUEUE_CUDA_GRAPH = PARTIX_QUEUE_GRAPH };

#define MPIX_Isend_enqueue partix_isend_enqueue
#define MPIX_Irecv_enqueue partix_irecv_enqueue
#define MPIX_Wait_enqueue partix_wait_enqueue
#define MPIX_Waitall_enqueue partix_waitall_enqueue

/* Programs written for CUDA 11 pass five arguments to cudaGraphInstantiate. CUDA 12 kept that form
 * for C++ only, and ignores the last three. These macros do the same for C. */
#if !defined(__cplusplus) && CUDART_VERSION >= 12000
#define PARTIX_SIXTH(a, b, c, d, e, f, ...) f
#define PARTIX_INSTANTIATE(exec, graph, node, log, size)                                           \
    ((void)(node), (void)(log), (void)(size), (cudaGraphInstantiate)(exec, graph, 0))
#define cudaGraphInstantiate(...)                                                                  \
    PARTIX_SIXTH(__VA_ARGS__, PARTIX_INSTANTIATE, , (cudaGraphInstantiate), , )(__VA_ARGS__)
#endif

#endif
