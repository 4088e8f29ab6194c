/* SPDX-License-Identifier: BSD-3-Clause */
/* Launches the kernels of enqueued messages into a stream or a new graph. The functions that return
 * an int return a driver error, or 0. */
#ifndef PARTIX_ENQUEUE_QUEUE_H
#define PARTIX_ENQUEUE_QUEUE_H

#include "enqueue/message.h"

struct queue {
    struct command_queue *commands;
    struct CUstream_st *stream;
    bool in_graph; /* the stream is being captured, by the user or for a new graph */
    void *graph;   /* where queue_close stores a new graph; NULL for a stream */
};

/* `where` points to a stream or, with `new_graph`, to a graph that queue_close fills in. */
int queue_open(struct queue *queue, struct command_queue *commands, bool new_graph, void *where);
void queue_close(struct queue *queue, bool succeeded);

/* Enqueues the start of a message, after the copy to staging for a send from device memory. */
int queue_start(const struct queue *queue, struct message *message);

/* Enqueues the waits for at most WORK_BATCH messages. */
int queue_wait(const struct queue *queue, int count, struct message *const messages[]);

/* For a wait on the host: copies received bytes from staging to the user's buffer, and blocks until
 * they are there. */
int queue_deliver(const struct message *message);

#endif
