/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts the kernels for messages into a stream or a new graph. Calls return a driver error. */
#ifndef PARTIX_ENQUEUE_QUEUE_H
#define PARTIX_ENQUEUE_QUEUE_H

#include "enqueue/message.h"

struct queue {
    struct command_queue *commands;
    struct CUstream_st *stream;
    bool replays; /* the stream is under capture, or stands for a new graph */
    void *graph;  /* where a new graph goes; NULL for a stream */
};

/* `where` points to a stream or, with `new_graph`, to a graph that queue_close fills in. */
int queue_open(struct queue *queue, struct command_queue *commands, bool new_graph, void *where);
void queue_close(struct queue *queue, bool succeeded);

int queue_start(const struct queue *queue, struct message *message);

/* For at most WORK_BATCH messages. */
int queue_wait(const struct queue *queue, int count, struct message *const messages[]);

/* After a wait on the host: returns when a received message is in the user's buffer. */
int queue_deliver(const struct message *message);

#endif
