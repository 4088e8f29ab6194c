/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An enqueued message, and its runs in the MPI library.
 *
 * It is a persistent request there. So the library keeps the communicator and the datatype alive,
 * and can repeat the operation for a graph. Of device memory it sees only packed bytes in pinned
 * staging.
 */
#ifndef PARTIX_ENQUEUE_MESSAGE_H
#define PARTIX_ENQUEUE_MESSAGE_H

#include "enqueue/command_queue.h"

struct message_spec {
    const char *call;
    bool sends;
    char *buffer;
    int count;
    MPI_Datatype datatype;
    int peer, tag;
    MPI_Comm comm;
};

struct message {
    struct partix_request base; /* what the handle points to */

    struct command_queue *commands;
    struct completion_record *record;
    bool sends;
    bool no_peer; /* MPI_PROC_NULL */
    bool replays; /* it is in a graph */

    struct move move;   /* between payload and staging; of no bytes for host memory */
    struct move layout; /* takes the payload's layout to the device; of no bytes if it has none */
    char *staging;
    uint64_t *device_block;

    MPI_Status *wanted; /* where an enqueued wait wants the status */

    /* For the host's tests and waits: a driver error, and when they last asked for one. */
    int fault;
    uint64_t fault_checked;

    /* The rest is the helper's. */
    MPI_Request request;
    MPI_Status status; /* of the last run, with its error code */
    uint64_t due, runs, answers;
    long holders; /* the handle, streams and graphs */
    bool orphan;  /* it has no holders, and lives until its runs are over */
    LIST_ENTRY(message) all;
    TAILQ_ENTRY(message) flight;
    SLIST_ENTRY(message) dropped;
};

/* Returns an MPI error code, which it has given to the error handler. */
int message_create(const struct message_spec *spec, struct command_queue *commands,
                   struct message **result);
void message_destroy(struct message *message);

/* Begins a run. message_test returns true, and tells the streams, once it is over. After a run has
 * failed, all later ones fail too, since Open MPI frees the request. */
void message_start(struct message *message);
bool message_test(struct message *message);
void message_cancel(struct message *message);

/* Gives an enqueued wait its status. */
void message_answer(struct message *message);

/* Frees the MPI request, and lets all kernels through that may still come. */
void message_close(struct message *message);

#endif
