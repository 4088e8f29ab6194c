/* SPDX-License-Identifier: BSD-3-Clause */
/* What partix knows about a communicator. It outlives the MPI handle while requests hold it. */
#ifndef PARTIX_CORE_COMM_H
#define PARTIX_CORE_COMM_H

#include <mpi.h>
#include <stdint.h>

/* Equal on all members of a communicator, both groups of an intercommunicator included. */
struct comm_id {
    uint64_t word[2];
};

struct comm;

/* A new reference, or NULL for a communicator that partix does not know. */
struct comm *comm_acquire(MPI_Comm handle);
void comm_release(struct comm *comm);

struct comm_id comm_id(const struct comm *comm);
int comm_rank(const struct comm *comm);

/* The ranks that a message can name: those of the remote group, for an intercommunicator. */
int comm_peer_count(const struct comm *comm);

/* A peer's rank in MPI_COMM_WORLD, or MPI_UNDEFINED if it is in another job. Only while the MPI
 * handle is alive. */
int comm_world_rank(struct comm *comm, int rank);

/* Calls the communicator's error handler, also after the handle was freed, and returns `code`.
 * With NULL, calls the handler for errors that belong to no communicator. */
int comm_raise(struct comm *comm, int code);

#endif
