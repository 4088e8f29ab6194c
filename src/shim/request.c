/* SPDX-License-Identifier: BSD-3-Clause */
/* Wrappers of the MPI calls that take one request. Each passes the call either to partix or to the
 * MPI library. */
#include "base/running.h"
#include "comm/comm.h"
#include "shim/handles.h"
#include "shim/library.h"
#include "transport/transport.h"

/* Whether partix handles a pair with this peer, rather than the MPI library. The sender and the
 * receiver get the same answer. */
static bool serves(MPI_Comm handle, int rank)
{
    struct comm *comm = comm_acquire(handle);
    int peer = comm && runtime_running() && rank >= 0 && rank < comm_peer_count(comm)
                   ? comm_world_rank(comm, rank)
                   : MPI_UNDEFINED;
    bool served = comm && (peer == MPI_UNDEFINED || !transport.peers[peer].mpi_is_faster);
    comm_release(comm);
    return served;
}

/* Creates the MPI_Request for a new partix request, which is freed if that fails. */
static int give_handle(MPIX_Request ours, MPI_Comm comm, MPI_Request *request)
{
    wrapper_take_request_calls();
    int code = handle_create(ours, comm, request);
    if (code != MPI_SUCCESS)
        MPIX_Request_free(&ours);
    return code;
}

int wrap_MPI_Psend_init(const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
                        int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    if (!request || !serves(comm, dest))
        return library.MPI_Psend_init(buf, partitions, count, datatype, dest, tag, comm, info,
                                      request);
    MPIX_Request ours;
    int code = MPIX_Psend_init(buf, partitions, count, datatype, dest, tag, comm, info, &ours);
    return code != MPI_SUCCESS ? code : give_handle(ours, comm, request);
}

int wrap_MPI_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
                        int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    if (!request || !serves(comm, source))
        return library.MPI_Precv_init(buf, partitions, count, datatype, source, tag, comm, info,
                                      request);
    MPIX_Request ours;
    int code = MPIX_Precv_init(buf, partitions, count, datatype, source, tag, comm, info, &ours);
    return code != MPI_SUCCESS ? code : give_handle(ours, comm, request);
}

/* partix also handles partitioned calls on MPI_REQUEST_NULL, which MPI libraries treat differently
 * from one another. */
static inline bool for_partix(MPIX_Request ours, MPI_Request request)
{
    return __builtin_expect(ours != MPIX_REQUEST_NULL, 1) || request == MPI_REQUEST_NULL;
}

__attribute__((noinline)) static int pready_uncached(int partition, MPI_Request request)
{
    MPIX_Request ours = handle_find(request);
    return for_partix(ours, request) ? MPIX_Pready(partition, ours)
                                     : library.MPI_Pready(partition, request);
}

__attribute__((aligned(64))) int wrap_MPI_Pready(int partition, MPI_Request request)
{
    MPIX_Request ours;
    return handle_find_cached(request, &ours) ? MPIX_Pready(partition, ours)
                                              : pready_uncached(partition, request);
}

int wrap_MPI_Pready_range(int low, int high, MPI_Request request)
{
    MPIX_Request ours = handle_find(request);
    return for_partix(ours, request) ? MPIX_Pready_range(low, high, ours)
                                     : library.MPI_Pready_range(low, high, request);
}

int wrap_MPI_Pready_list(int length, PREADY_LIST_CONST int partitions[], MPI_Request request)
{
    MPIX_Request ours = handle_find(request);
    return for_partix(ours, request) ? MPIX_Pready_list(length, partitions, ours)
                                     : library.MPI_Pready_list(length, partitions, request);
}

__attribute__((noinline)) static int parrived_uncached(MPI_Request request, int partition,
                                                       int *flag)
{
    MPIX_Request ours = handle_find(request);
    return for_partix(ours, request) ? MPIX_Parrived(ours, partition, flag)
                                     : library.MPI_Parrived(request, partition, flag);
}

int wrap_MPI_Parrived(MPI_Request request, int partition, int *flag)
{
    MPIX_Request ours;
    return handle_find_cached(request, &ours) ? MPIX_Parrived(ours, partition, flag)
                                              : parrived_uncached(request, partition, flag);
}

/* The next three wrappers pass the address of a copy of `ours`. Passing `&ours` would keep the call
 * to the MPI library from being a tail call. */

int wrap_MPI_Start(MPI_Request *request)
{
    MPIX_Request ours = handle_find_at(request);
    if (ours)
        return MPIX_Start(&(MPIX_Request){ours});
    if (request)
        handle_set_persistent(*request, true);
    return library.MPI_Start(request);
}

int wrap_MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    MPIX_Request ours = handle_find_at(request);
    if (ours)
        return MPIX_Wait(&(MPIX_Request){ours}, status);
    return library.MPI_Wait(request, status);
}

int wrap_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    MPIX_Request ours = handle_find_at(request);
    if (ours)
        return MPIX_Test(&(MPIX_Request){ours}, flag, status);
    return library.MPI_Test(request, flag, status);
}

int wrap_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    MPIX_Request ours = handle_find(request);
    return ours ? MPIX_Request_get_status(ours, flag, status)
                : library.MPI_Request_get_status(request, flag, status);
}

#if HAVE_IS_COMPLETE
int wrap_MPIX_Request_is_complete(MPI_Request request)
{
    MPIX_Request ours = handle_find(request);
    if (!ours)
        return library.MPIX_Request_is_complete(request);
    int flag = 0;
    return MPIX_Request_get_status(ours, &flag, MPI_STATUS_IGNORE) != MPI_SUCCESS || flag;
}
#endif

int wrap_MPI_Cancel(MPI_Request *request)
{
    MPIX_Request ours = handle_find_at(request);
    return ours ? MPIX_Cancel(&ours) : library.MPI_Cancel(request);
}

int wrap_MPI_Request_free(MPI_Request *request)
{
    MPIX_Request ours = handle_find_at(request);
    if (!ours) {
        if (request)
            handle_set_persistent(*request, false);
        return library.MPI_Request_free(request);
    }
    int code = MPIX_Request_free(&ours);
    return code != MPI_SUCCESS ? code : handle_free(request);
}
