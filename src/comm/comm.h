/* SPDX-License-Identifier: BSD-3-Clause */
/* partix's record of a communicator. The record outlives the MPI handle while requests hold it. */
#ifndef PARTIX_COMM_COMM_H
#define PARTIX_COMM_COMM_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Equal on all members of a communicator, both groups of an intercommunicator included. */
struct comm_id {
    uint64_t word[2];
};

struct comm;

/* A new reference, or NULL for a communicator that partix does not know. */
struct comm *comm_acquire(MPI_Comm handle);

/* These two never call MPI, so any thread may call them at any time. */
void comm_retain(struct comm *comm);
void comm_release(struct comm *comm);

/* These two need the engine's lock. comm_is_unused returns whether the communicator has been freed
 * and has no requests left. */
void comm_count_requests(struct comm *comm, int change);
bool comm_is_unused(const struct comm *comm);

struct comm_id comm_id(const struct comm *comm);
int comm_rank(const struct comm *comm);

/* How many ranks a message can name: for an intercommunicator, the size of the remote group. */
int comm_peer_count(const struct comm *comm);

/* A peer's rank in MPI_COMM_WORLD, or MPI_UNDEFINED if it is in another job. Only while the MPI
 * handle is alive. */
int comm_world_rank(struct comm *comm, int rank);

/* Calls the communicator's error handler, also after the handle was freed, and returns `code`.
 * With NULL, calls the handler for errors that belong to no communicator. */
int comm_raise(struct comm *comm, int code);

/* Like comm_raise, for any handle, known to partix or not, or MPI_COMM_NULL. */
int comm_raise_on(MPI_Comm handle, int code);

/* Whether MPI_Init has been called and MPI_Finalize has not. */
bool comm_world_exists(void);

/* Between these two calls, MPI_COMM_WORLD, MPI_COMM_SELF and their descendants are known, which
 * means that they have a record. */
int comm_start(const char *call);
void comm_stop(void);

/* Makes a new communicator known. Returns an MPI error code, and calls no handler. */
int comm_attach(MPI_Comm handle, struct comm_id id, const char *call);

/* Counts a call of a collective constructor on the communicator, and returns the earlier count. */
uint64_t comm_count_child(struct comm *comm);

/* Call these around a constructor that duplicates a communicator. The duplicate that this thread
 * creates in between becomes known, even if the constructor is nonblocking and its handle cannot be
 * used yet. With a NULL `id` the duplicate stays unknown. Calls no error handler. */
int comm_begin_dup(const struct comm_id *id, const char *call);
void comm_end_dup(void);

/* Whether partix is running and every member of both groups is in MPI_COMM_WORLD. */
bool comm_within_world(MPI_Comm handle);

#endif
