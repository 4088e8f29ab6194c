/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * partix: MPI-4 partitioned communication for CPU threads and CUDA kernels.
 *
 * One header serves C, C++ and CUDA. Link the library before MPI, on every rank.
 *
 * A *round* is one use of a request, from Start to completion. To *mark* a partition is to call
 * Pready on it. A *pair* is a send request and the receive request that matches it.
 *
 * Calls on an MPIX_Request follow the MPI standard's rules and the thread level that MPI granted.
 * They report errors to the communicator's error handler, or to MPI_COMM_SELF's if there is no
 * request; if the handler returns, the call has changed nothing. A *failed* request (unequal sizes,
 * misuse in a kernel, a peer that freed its side) ignores marks, makes every completion call report
 * the cause, and can only be freed.
 *
 * The calls in partix/prequest.h never enter MPI. Any thread may make them at any thread level, and
 * so may a kernel. docs/api.md lists every call's errors.
 */
#ifndef PARTIX_H
#define PARTIX_H

#include <mpi.h>

#include <partix/config.h>
#include <partix/detail/flags.h>
#include <partix/devices.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct partix_request *MPIX_Request;

/* An immutable handle on a request's flag arrays. Copy it freely; pass it to kernels by value. */
typedef struct {
    const struct partix_view *host;
    const struct partix_view *device;
} MPIX_Prequest;

/* cudaStream_t and CUstream, without the need for a CUDA header. */
typedef struct CUstream_st *partix_stream;

#ifdef __cplusplus
#define MPIX_REQUEST_NULL (static_cast<MPIX_Request>(nullptr))
#define MPIX_PREQUEST_NULL (MPIX_Prequest{nullptr, nullptr})
#else
#define MPIX_REQUEST_NULL ((MPIX_Request)0)
#define MPIX_PREQUEST_NULL ((MPIX_Prequest){0, 0})
#endif

/* ---- Start-up ------------------------------------------------------------------------------- */

/* MPI_Init and MPI_Finalize start and stop partix. These two are needed only if partix did not
 * intercept MPI_Init, and are then collective over MPI_COMM_WORLD. Otherwise they do nothing. */
PARTIX_API int MPIX_Init(void);
PARTIX_API int MPIX_Finalize(void);

/* Allocates memory that ranks on one host can copy to and from directly. A forked child gets a
 * copy. For less than 4 KiB, or with hints for the MPI library, the call falls back to
 * MPI_Alloc_mem. MPIX_Free_mem also accepts memory from MPI_Alloc_mem. */
PARTIX_API int MPIX_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr);
PARTIX_API int MPIX_Free_mem(void *base);

/* ---- Requests ------------------------------------------------------------------------------- */

/* Local. A pair matches on communicator, source and tag, in the order of the init calls. The two
 * sides may differ in partition count and datatype, but not in total size. buf may be any host,
 * pinned, device or managed memory. The Info key partix_route overrides PARTIX_ROUTE. */
PARTIX_API int MPIX_Psend_init(const void *buf, int partitions, MPI_Count count,
                               MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                               MPI_Info info, MPIX_Request *request);
PARTIX_API int MPIX_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
                               int source, int tag, MPI_Comm comm, MPI_Info info,
                               MPIX_Request *request);

/* Local. The request must be inactive or failed. Its Prequests become invalid. The call waits for
 * the kernels of enqueued marks, and briefly for the peer to unmap a buffer in device memory. */
PARTIX_API int MPIX_Request_free(MPIX_Request *request);

/* Always an error: a round cannot be cancelled. */
PARTIX_API int MPIX_Cancel(MPIX_Request *request);

/* Local. Begins a round. From now on the library may write the receive buffer. */
PARTIX_API int MPIX_Start(MPIX_Request *request);
PARTIX_API int MPIX_Startall(int count, MPIX_Request requests[]);

/* Optional; both sides call it after Start. The sender returns once the receiver has started. The
 * call also settles the final route of pairs in device memory, and for that purpose accepts
 * inactive requests too. */
PARTIX_API int MPIX_Pbuf_prepare(MPIX_Request request);
PARTIX_API int MPIX_Pbuf_prepareall(int count, MPIX_Request requests[]);

/* Local. Marks partitions as ready, each once per round; low and high are inclusive. A marked
 * partition must not change until the round completes. Work on the GPU that writes it must have
 * finished, or be a cudaMemcpy or cudaMemset that has returned. These also take a pointer to a
 * request, or a Prequest. */
PARTIX_API int MPIX_Pready(int partition, MPIX_Request request);
PARTIX_API int MPIX_Pready_range(int low, int high, MPIX_Request request);
PARTIX_API int MPIX_Pready_list(int length, const int partitions[], MPIX_Request request);

/* Local. Once the flag is true the caller may read and write the partition. The flag is true for a
 * null or inactive request. Also takes a pointer to a request, or a Prequest. */
PARTIX_API int MPIX_Parrived(MPIX_Request request, int partition, int *flag);

/* Local. Reports each partition once per round, when it has arrived. When none is left to report,
 * or the request is null or inactive, the flag is true and the partition is MPI_UNDEFINED. */
PARTIX_API int MPIX_Parrived_any(MPIX_Request request, int *partition, int *flag);

/* These complete a round, after which the send buffer may be reused. The handle stays valid. */
PARTIX_API int MPIX_Wait(MPIX_Request *request, MPI_Status *status);
PARTIX_API int MPIX_Waitall(int count, MPIX_Request requests[], MPI_Status *statuses);
PARTIX_API int MPIX_Waitany(int count, MPIX_Request requests[], int *index, MPI_Status *status);
PARTIX_API int MPIX_Waitsome(int count, MPIX_Request requests[], int *completed, int indices[],
                             MPI_Status *statuses);
PARTIX_API int MPIX_Test(MPIX_Request *request, int *flag, MPI_Status *status);
PARTIX_API int MPIX_Testall(int count, MPIX_Request requests[], int *flag, MPI_Status *statuses);
PARTIX_API int MPIX_Testany(int count, MPIX_Request requests[], int *index, int *flag,
                            MPI_Status *status);
PARTIX_API int MPIX_Testsome(int count, MPIX_Request requests[], int *completed, int indices[],
                             MPI_Status *statuses);

/* As MPIX_Test, but leaves the request active. */
PARTIX_API int MPIX_Request_get_status(MPIX_Request request, int *flag, MPI_Status *status);

/* Whether a round has been started and not yet completed. Makes no progress. */
PARTIX_API int partix_request_is_active(MPIX_Request request);

/* The name of the request's route: "staged", "single-copy", "mapped", "network" or "gpu-direct". It
 * is "none" until the pair's first round has connected the two sides, and for MPI_PROC_NULL. */
PARTIX_API const char *partix_request_route(MPIX_Request request);

/* ---- Prequests ------------------------------------------------------------------------------ */

/* Local. Creates a handle for the calls in partix/prequest.h. Kernels can use the handle on the
 * device that holds the buffer or, for a host buffer, on the caller's current device. This call
 * allocates and loads all that kernels need, so it may wait for kernels that are running. It
 * creates no CUDA context in a C program that has not used CUDA; the handle then serves CPU threads
 * only. Free it when no thread or kernel uses it any more. */
PARTIX_API int MPIX_Prequest_create(MPIX_Request request, MPIX_Prequest *prequest);
PARTIX_API int MPIX_Prequest_free(MPIX_Prequest *prequest);

/* What MPIX_Prequest_create expands to in CUDA source files. It also initialises CUDA if there is a
 * GPU. */
PARTIX_API int partix_prequest_create_cuda(MPIX_Request request, MPIX_Prequest *prequest);

/* ---- Streams and graphs --------------------------------------------------------------------- */

/* Start, Pready_range and Wait in stream order. All three return at once and can be captured in a
 * graph. Call MPIX_Prequest_create on each request first. Rounds may mix these with host and kernel
 * calls. A failure unblocks the stream, and the next completion call on the host reports it. Stream
 * 0 is the legacy default stream; pass cudaStreamPerThread for the per-thread one.
 *
 * Host calls take account of enqueued operations, but not of graph launches: synchronise with a
 * launch before any host call on its requests. A wait is a spinning kernel; see docs/gpu.md. */
PARTIX_API int MPIX_Pstart_enqueue(int count, MPIX_Request requests[], partix_stream stream);
PARTIX_API int MPIX_Pready_enqueue(int low, int high, MPIX_Request request, partix_stream stream);
PARTIX_API int MPIX_Pwait_enqueue(int count, MPIX_Request requests[], partix_stream stream);

#ifdef __cplusplus
}
#endif

/* Calls on a Prequest, and their contract. */
#include <partix/prequest.h>

#endif
