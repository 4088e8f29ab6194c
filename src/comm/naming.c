/* SPDX-License-Identifier: BSD-3-Clause */
#include "comm/naming.h"

#include <stdatomic.h>

#include "comm/comm.h"
#include "comm/id.h"

/* The proposal of a process whose parent communicator is unknown. It is higher than any other, and
 * leaves the child unknown on all members. */
#define VETO INT64_MAX

bool partix_comm_is_known(MPI_Comm handle)
{
    struct comm *comm = comm_acquire(handle);
    bool known = comm != NULL;
    comm_release(comm);
    return known;
}

static bool next_child_id(MPI_Comm parent, struct comm_id *id)
{
    struct comm *comm = comm_acquire(parent);
    if (!comm)
        return false;
    *id = comm_id_child(comm_id(comm), comm_count_child(comm));
    comm_release(comm);
    return true;
}

static int raise_if_failed(MPI_Comm handle, int code)
{
    return code == MPI_SUCCESS ? code : comm_raise_on(handle, code);
}

int partix_comm_derive(int code, MPI_Comm parent, const MPI_Comm *child, const char *call)
{
    /* A call that failed may have had a bad parent. A rank that got no child still counts it. */
    struct comm_id id;
    if (code != MPI_SUCCESS || !next_child_id(parent, &id) || *child == MPI_COMM_NULL)
        return code;
    return raise_if_failed(parent, comm_attach(*child, id, call));
}

int partix_comm_begin_dup(MPI_Comm parent, const char *call)
{
    struct comm_id id;
    return raise_if_failed(parent, comm_begin_dup(next_child_id(parent, &id) ? &id : NULL, call));
}

int partix_comm_end_dup(int begun, int code)
{
    comm_end_dup();
    return code != MPI_SUCCESS ? code : begun;
}

/* This process's proposal for the child's number. No other call in the job gets the same one. */
static int64_t propose_number(MPI_Comm parent)
{
    static _Atomic int64_t proposed;

    if (parent != MPI_COMM_NULL && !partix_comm_is_known(parent))
        return VETO;

    int rank = 0;
    int size = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    return atomic_fetch_add_explicit(&proposed, 1, memory_order_relaxed) * size + rank;
}

/* Reduces the members' proposals to the highest. The program does not have the communicator yet, so
 * these reductions cannot match any of its own. */
static int highest_proposal(MPI_Comm handle, int64_t *proposal)
{
    /* On an intercommunicator each group gets the other's result, so it takes two passes. */
    int inter = 0;
    int code = PMPI_Comm_test_inter(handle, &inter);
    for (int pass = 0; pass < (inter ? 2 : 1) && code == MPI_SUCCESS; pass++) {
        int64_t highest = 0;
        code = PMPI_Allreduce(proposal, &highest, 1, MPI_INT64_T, MPI_MAX, handle);
        if (highest > *proposal)
            *proposal = highest;
    }
    return code;
}

/* A subset of a known communicator needs no search, whose time on Open MPI grows with the number of
 * members times the number of ranks. */
static bool within_world(MPI_Comm parent, MPI_Comm child)
{
    int inter = 0;
    PMPI_Comm_test_inter(child, &inter);
    return (!inter && parent != MPI_COMM_NULL && partix_comm_is_known(parent)) ||
           comm_within_world(child);
}

int partix_comm_agree(int code, MPI_Comm parent, const MPI_Comm *child, const char *call)
{
    /* Another job may not run partix, and would then never join the reduction. */
    if (code != MPI_SUCCESS || *child == MPI_COMM_NULL || !within_world(parent, *child))
        return code;

    int64_t proposal = propose_number(parent);
    code = highest_proposal(*child, &proposal);
    if (code != MPI_SUCCESS || proposal == VETO)
        return code;
    struct comm_id id = comm_id_child(comm_id_root(COMM_ROOT_AGREED), (uint64_t)proposal);
    return raise_if_failed(parent == MPI_COMM_NULL ? *child : parent,
                           comm_attach(*child, id, call));
}
