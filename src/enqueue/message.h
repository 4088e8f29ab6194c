/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An enqueued message: an ordinary MPI send or receive that a stream or a graph starts. A run is
 * one transfer. A message has one run, or one for each launch of its graph.
 *
 * Each message is a persistent request of the MPI library, so the library keeps the communicator
 * and the datatype alive, and can repeat the operation for a graph. For a buffer in device memory,
 * the library sees only packed bytes in pinned staging.
 */
#ifndef PARTIX_ENQUEUE_MESSAGE_H
#define PARTIX_ENQUEUE_MESSAGE_H

#include "enqueue/command_queue.h"

struct message_spec {
    const char *call; /* the name for error messages */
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
    struct completion_record *record; /* in pinned memory, shared with the kernels */
    bool sends;
    bool no_peer;  /* MPI_PROC_NULL */
    bool in_graph; /* the message is in a graph, so may run many times */

    struct move move;       /* between payload and staging; 0 bytes for host memory */
    struct move layout;     /* copies the layout to the device; 0 bytes if contiguous */
    char *staging;          /* pinned; NULL if MPI uses the user's buffer */
    uint64_t *device_block; /* in device memory: the count of received bytes, then the layout */

    MPI_Status *wanted; /* where an enqueued wait's status goes, or NULL */

    /* For tests and waits on the host: a driver error, and the time of the last check for one. */
    int fault;
    uint64_t fault_checked;

    /* The state of runs and references, which helper.c updates under its mutexes. */
    MPI_Request request;
    MPI_Status status; /* of the last run, with its error code */
    uint64_t due;      /* runs that streams have asked for */
    uint64_t runs;     /* runs that have completed */
    uint64_t answers;  /* statuses written to `wanted` */
    long holders;      /* references by the handle, streams and graphs */
    bool unreferenced; /* no references are left; destroyed once its runs are over */
    LIST_ENTRY(message) all;
    TAILQ_ENTRY(message) flight;
    SLIST_ENTRY(message) dropped;
};

/* On failure, calls the error handler and returns the MPI code. */
int message_create(const struct message_spec *spec, struct command_queue *commands,
                   struct message **result);
void message_destroy(struct message *message);

/* message_start begins a run. Once the run is over, message_test updates the completion record and
 * returns true. After a run has failed, all later runs fail too, since Open MPI frees the
 * request. */
void message_start(struct message *message);
bool message_test(struct message *message);
void message_cancel(struct message *message);

/* Writes the status to `wanted`, and lets the kernel that asked for it continue. */
void message_write_status(struct message *message);

/* Frees the MPI request, and sets the completion record so that no kernel waits on it again. */
void message_close(struct message *message);

#endif
