/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Ordinary MPI messages in stream order. <mpi-acx.h> gives these calls MPI-ACX's names.
 *
 * They need MPI_THREAD_MULTIPLE, because a helper thread makes the MPI calls. They work on the
 * caller's current device. The first call for a device loads partix's kernels, and so may wait for
 * kernels that are running. docs/mpi-acx.md has the limits.
 */
#ifndef PARTIX_ENQUEUE_H
#define PARTIX_ENQUEUE_H

#include <partix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Values of `qtype`, which says what `queue` points to: a cudaStream_t, which may be under capture,
 * or a cudaGraph_t, which is set to a new graph for the caller to launch, embed and destroy. */
enum { PARTIX_QUEUE_STREAM, PARTIX_QUEUE_GRAPH };

/* Local. Posts an MPI_Isend or MPI_Irecv when the stream reaches this point, or at each launch of
 * the graph. Operations are posted in the order in which their device reaches them. buf may be any
 * host, pinned, device or managed memory. The communicator and the datatype may be freed on
 * return. */
PARTIX_API int partix_isend_enqueue(const void *buf, int count, MPI_Datatype datatype, int dest,
                                    int tag, MPI_Comm comm, MPIX_Request *request, int qtype,
                                    void *queue);
PARTIX_API int partix_irecv_enqueue(void *buf, int count, MPI_Datatype datatype, int source,
                                    int tag, MPI_Comm comm, MPIX_Request *request, int qtype,
                                    void *queue);

/* Local. Later work in the queue waits for the operations. A message's handle becomes null at once.
 * Its status is written when the queue passes the wait, and must stay valid until then. A message
 * that was started in a graph must be waited for in a graph, once for each launch. Any other
 * message must be waited for outside a graph.
 *
 * An error in the transfer goes to the MPI library's error handler, which may run on the helper
 * thread, and to the status. The queue continues.
 *
 * For a partitioned request these calls act as MPIX_Pwait_enqueue, and the handle stays valid. */
PARTIX_API int partix_wait_enqueue(MPIX_Request *request, MPI_Status *status, int qtype,
                                   void *queue);
PARTIX_API int partix_waitall_enqueue(int count, MPIX_Request requests[], MPI_Status *statuses,
                                      int qtype, void *queue);

/* Every wait and test of <partix.h> accepts a message that is not in a graph, and sets its handle
 * to null on completion. MPIX_Request_free accepts any message, which is then still sent or
 * received. The exception is a receive into device or managed memory that has not arrived yet,
 * since nothing would copy it to the buffer. All other calls reject a message.
 *
 * These three are aliases of MPIX_Wait, MPIX_Waitall and MPIX_Request_free. */
PARTIX_API int partix_wait(MPIX_Request *request, MPI_Status *status);
PARTIX_API int partix_waitall(int count, MPIX_Request requests[], MPI_Status *statuses);
PARTIX_API int partix_request_free(MPIX_Request *request);

/* Does nothing. Programs that were compiled with the <mpi-acx.h> of release 0.2 call it. */
PARTIX_API int partix_refuse_messages(const char *call, int count, const MPIX_Request requests[]);

#ifdef __cplusplus
}
#endif

#endif
