/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls that partix takes over, each as X(name, (parameters), (arguments)). */
#ifndef PARTIX_SHIM_CALLS_H
#define PARTIX_SHIM_CALLS_H

#include <mpi.h>

/* clang-format off */

/* Both libpartix.so and libpartix-mpi.so take these calls over, to start and stop partix and to
 * give each communicator an id. */
#define STARTUP_CALLS(X)                                                                           \
    X(MPI_Init, (int *argc, char ***argv), (argc, argv))                                           \
    X(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided),                     \
      (argc, argv, required, provided))                                                            \
    X(MPI_Finalize, (void), ())                                                                    \
    X(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm), (comm, newcomm))                           \
    X(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm),                   \
      (comm, info, newcomm))                                                                       \
    X(MPI_Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request),                     \
      (comm, newcomm, request))                                                                    \
    X(MPI_Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,                   \
       MPI_Request *request),                                                                      \
      (comm, info, newcomm, request))                                                              \
    X(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm),                      \
      (comm, color, key, newcomm))                                                                 \
    X(MPI_Comm_split_type, (MPI_Comm comm, int split_type, int key, MPI_Info info,                 \
       MPI_Comm *newcomm),                                                                         \
      (comm, split_type, key, info, newcomm))                                                      \
    X(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm),                        \
      (comm, group, newcomm))                                                                      \
    X(MPI_Cart_create, (MPI_Comm comm, int ndims, const int dims[], const int periods[],           \
       int reorder, MPI_Comm *comm_cart),                                                          \
      (comm, ndims, dims, periods, reorder, comm_cart))                                            \
    X(MPI_Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm),                   \
      (comm, remain_dims, newcomm))                                                                \
    X(MPI_Graph_create, (MPI_Comm comm, int nnodes, const int indx[], const int edges[],           \
       int reorder, MPI_Comm *comm_graph),                                                         \
      (comm, nnodes, indx, edges, reorder, comm_graph))                                            \
    X(MPI_Dist_graph_create, (MPI_Comm comm, int n, const int sources[], const int degrees[],      \
       const int destinations[], const int weights[], MPI_Info info, int reorder,                  \
       MPI_Comm *comm_dist_graph),                                                                 \
      (comm, n, sources, degrees, destinations, weights, info, reorder, comm_dist_graph))          \
    X(MPI_Dist_graph_create_adjacent, (MPI_Comm comm, int indegree, const int sources[],           \
       const int sourceweights[], int outdegree, const int destinations[],                         \
       const int destweights[], MPI_Info info, int reorder, MPI_Comm *comm_dist_graph),            \
      (comm, indegree, sources, sourceweights, outdegree, destinations, destweights, info,         \
       reorder, comm_dist_graph))                                                                  \
    X(MPI_Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *newintracomm),                      \
      (comm, high, newintracomm))                                                                  \
    X(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm),         \
      (comm, group, tag, newcomm))                                                                 \
    X(MPI_Intercomm_create, (MPI_Comm comm, int local_leader, MPI_Comm peer_comm,                  \
       int remote_leader, int tag, MPI_Comm *newintercomm),                                        \
      (comm, local_leader, peer_comm, remote_leader, tag, newintercomm))                           \
    X(MPI_Comm_create_from_group, (MPI_Group group, const char *stringtag, MPI_Info info,          \
       MPI_Errhandler errhandler, MPI_Comm *newcomm),                                              \
      (group, stringtag, info, errhandler, newcomm))                                               \
    X(MPI_Intercomm_create_from_groups, (MPI_Group local_group, int local_leader,                  \
       MPI_Group remote_group, int remote_leader, const char *stringtag, MPI_Info info,            \
       MPI_Errhandler errhandler, MPI_Comm *newintercomm),                                         \
      (local_group, local_leader, remote_group, remote_leader, stringtag, info, errhandler,        \
       newintercomm))

#if HAVE_GET_STATUS_ALL
#define GET_STATUS_CALLS(X)                                                                        \
    X(MPI_Request_get_status_all, (int count, const MPI_Request requests[], int *flag,             \
       MPI_Status *statuses),                                                                      \
      (count, requests, flag, statuses))                                                           \
    X(MPI_Request_get_status_any, (int count, const MPI_Request requests[], int *index,            \
       int *flag, MPI_Status *status),                                                             \
      (count, requests, index, flag, status))                                                      \
    X(MPI_Request_get_status_some, (int count, const MPI_Request requests[], int *completed,       \
       int indices[], MPI_Status *statuses),                                                       \
      (count, requests, completed, indices, statuses))
#else
#define GET_STATUS_CALLS(X)
#endif

#if HAVE_IS_COMPLETE
#define MPICH_CALLS(X) X(MPIX_Request_is_complete, (MPI_Request request), (request))
#else
#define MPICH_CALLS(X)
#endif

/* Only libpartix-mpi.so takes these calls over. */
#define STANDARD_CALLS(X)                                                                          \
    X(MPI_Psend_init, (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,    \
       int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request),                     \
      (buf, partitions, count, datatype, dest, tag, comm, info, request))                          \
    X(MPI_Precv_init, (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,          \
       int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request),                   \
      (buf, partitions, count, datatype, source, tag, comm, info, request))                        \
    X(MPI_Pready, (int partition, MPI_Request request), (partition, request))                      \
    X(MPI_Pready_range, (int low, int high, MPI_Request request), (low, high, request))            \
    X(MPI_Pready_list, (int length, PREADY_LIST_CONST int partitions[], MPI_Request request),      \
      (length, partitions, request))                                                               \
    X(MPI_Parrived, (MPI_Request request, int partition, int *flag), (request, partition, flag))   \
    X(MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr), (size, info, baseptr))         \
    X(MPI_Free_mem, (void *base), (base))

/* libpartix-mpi.so takes these calls over once the program creates its first partix request. */
#define REQUEST_CALLS(X)                                                                           \
    X(MPI_Start, (MPI_Request *request), (request))                                                \
    X(MPI_Wait, (MPI_Request *request, MPI_Status *status), (request, status))                     \
    X(MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status), (request, flag, status))    \
    X(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),                \
      (request, flag, status))                                                                     \
    X(MPI_Cancel, (MPI_Request *request), (request))                                               \
    X(MPI_Request_free, (MPI_Request *request), (request))                                         \
    X(MPI_Startall, (int count, MPI_Request requests[]), (count, requests))                        \
    X(MPI_Waitall, (int count, MPI_Request requests[], MPI_Status *statuses),                      \
      (count, requests, statuses))                                                                 \
    X(MPI_Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *statuses),           \
      (count, requests, flag, statuses))                                                           \
    X(MPI_Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),            \
      (count, requests, index, status))                                                            \
    X(MPI_Testany, (int count, MPI_Request requests[], int *index, int *flag,                      \
       MPI_Status *status),                                                                        \
      (count, requests, index, flag, status))                                                      \
    X(MPI_Waitsome, (int count, MPI_Request requests[], int *completed, int indices[],             \
       MPI_Status *statuses),                                                                      \
      (count, requests, completed, indices, statuses))                                             \
    X(MPI_Testsome, (int count, MPI_Request requests[], int *completed, int indices[],             \
       MPI_Status *statuses),                                                                      \
      (count, requests, completed, indices, statuses))                                             \
    GET_STATUS_CALLS(X) MPICH_CALLS(X)

#define ALL_CALLS(X) STARTUP_CALLS(X) STANDARD_CALLS(X) REQUEST_CALLS(X)

/* clang-format on */

/* One function pointer for each call, named after it. */
#define CALL_MEMBER(name, parameters, arguments) __typeof__(P##name) *(name);
struct calls {
    ALL_CALLS(CALL_MEMBER)
};

#endif
