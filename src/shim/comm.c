/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps the communicator constructors, so that each new communicator gets an id. Constructors that
 * reach another job (spawn, connect, accept, join) are not wrapped, so partix does not know their
 * communicators. */
#include "comm/naming.h"
#include "shim/wrapper.h"

int wrap_MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    int begun = partix_comm_begin_dup(comm, "MPI_Comm_dup");
    return partix_comm_end_dup(begun, library.MPI_Comm_dup(comm, newcomm));
}

int wrap_MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    int begun = partix_comm_begin_dup(comm, "MPI_Comm_dup_with_info");
    return partix_comm_end_dup(begun, library.MPI_Comm_dup_with_info(comm, info, newcomm));
}

int wrap_MPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    int begun = partix_comm_begin_dup(comm, "MPI_Comm_idup");
    return partix_comm_end_dup(begun, library.MPI_Comm_idup(comm, newcomm, request));
}

int wrap_MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                                 MPI_Request *request)
{
    int begun = partix_comm_begin_dup(comm, "MPI_Comm_idup_with_info");
    return partix_comm_end_dup(begun,
                               library.MPI_Comm_idup_with_info(comm, info, newcomm, request));
}

int wrap_MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    int code = library.MPI_Comm_split(comm, color, key, newcomm);
    return partix_comm_derive(code, comm, newcomm, "MPI_Comm_split");
}

int wrap_MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                             MPI_Comm *newcomm)
{
    int code = library.MPI_Comm_split_type(comm, split_type, key, info, newcomm);
    return partix_comm_derive(code, comm, newcomm, "MPI_Comm_split_type");
}

int wrap_MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    int code = library.MPI_Comm_create(comm, group, newcomm);
    return partix_comm_derive(code, comm, newcomm, "MPI_Comm_create");
}

int wrap_MPI_Cart_create(MPI_Comm comm, int ndims, const int dims[], const int periods[],
                         int reorder, MPI_Comm *comm_cart)
{
    int code = library.MPI_Cart_create(comm, ndims, dims, periods, reorder, comm_cart);
    return partix_comm_derive(code, comm, comm_cart, "MPI_Cart_create");
}

int wrap_MPI_Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm)
{
    int code = library.MPI_Cart_sub(comm, remain_dims, newcomm);
    return partix_comm_derive(code, comm, newcomm, "MPI_Cart_sub");
}

int wrap_MPI_Graph_create(MPI_Comm comm, int nnodes, const int indx[], const int edges[],
                          int reorder, MPI_Comm *comm_graph)
{
    int code = library.MPI_Graph_create(comm, nnodes, indx, edges, reorder, comm_graph);
    return partix_comm_derive(code, comm, comm_graph, "MPI_Graph_create");
}

int wrap_MPI_Dist_graph_create(MPI_Comm comm, int n, const int sources[], const int degrees[],
                               const int destinations[], const int weights[], MPI_Info info,
                               int reorder, MPI_Comm *comm_dist_graph)
{
    int code = library.MPI_Dist_graph_create(comm, n, sources, degrees, destinations, weights, info,
                                             reorder, comm_dist_graph);
    return partix_comm_derive(code, comm, comm_dist_graph, "MPI_Dist_graph_create");
}

int wrap_MPI_Dist_graph_create_adjacent(MPI_Comm comm, int indegree, const int sources[],
                                        const int sourceweights[], int outdegree,
                                        const int destinations[], const int destweights[],
                                        MPI_Info info, int reorder, MPI_Comm *comm_dist_graph)
{
    int code = library.MPI_Dist_graph_create_adjacent(comm, indegree, sources, sourceweights,
                                                      outdegree, destinations, destweights, info,
                                                      reorder, comm_dist_graph);
    return partix_comm_derive(code, comm, comm_dist_graph, "MPI_Dist_graph_create_adjacent");
}

int wrap_MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm *newintracomm)
{
    int code = library.MPI_Intercomm_merge(comm, high, newintracomm);
    return partix_comm_derive(code, comm, newintracomm, "MPI_Intercomm_merge");
}

int wrap_MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    int code = library.MPI_Comm_create_group(comm, group, tag, newcomm);
    return partix_comm_agree(code, comm, newcomm, "MPI_Comm_create_group");
}

int wrap_MPI_Intercomm_create(MPI_Comm comm, int local_leader, MPI_Comm peer_comm,
                              int remote_leader, int tag, MPI_Comm *newintercomm)
{
    int code = library.MPI_Intercomm_create(comm, local_leader, peer_comm, remote_leader, tag,
                                            newintercomm);
    return partix_comm_agree(code, comm, newintercomm, "MPI_Intercomm_create");
}

int wrap_MPI_Comm_create_from_group(MPI_Group group, const char *stringtag, MPI_Info info,
                                    MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    int code = library.MPI_Comm_create_from_group(group, stringtag, info, errhandler, newcomm);
    return partix_comm_agree(code, MPI_COMM_NULL, newcomm, "MPI_Comm_create_from_group");
}

int wrap_MPI_Intercomm_create_from_groups(MPI_Group local_group, int local_leader,
                                          MPI_Group remote_group, int remote_leader,
                                          const char *stringtag, MPI_Info info,
                                          MPI_Errhandler errhandler, MPI_Comm *newintercomm)
{
    int code = library.MPI_Intercomm_create_from_groups(local_group, local_leader, remote_group,
                                                        remote_leader, stringtag, info, errhandler,
                                                        newintercomm);
    return partix_comm_agree(code, MPI_COMM_NULL, newintercomm, "MPI_Intercomm_create_from_groups");
}
