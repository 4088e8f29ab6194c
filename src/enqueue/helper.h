/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread that calls MPI for streams, and the lives of the messages. It never calls CUDA. */
#ifndef PARTIX_ENQUEUE_HELPER_H
#define PARTIX_ENQUEUE_HELPER_H

#include "enqueue/message.h"

/* The helper polls for as long as a stream or a graph holds a message. */
enum holder { HELD_BY_HANDLE, HELD_BY_STREAM, HELD_BY_GRAPH, HOLDERS };

/* Takes a new message, which its handle holds, and starts the thread if need be. Returns an errno
 * value. */
int helper_adopt(struct message *message);

/* These call neither MPI nor CUDA. A stream's hold ends with its COMMAND_START or COMMAND_LEAVE. */
void helper_hold(struct message *message, enum holder holder);
void helper_drop(struct message *message, enum holder holder);

/* Takes one of the helper's turns on the calling thread. Returns whether the message has had a run,
 * or has a `fault` and so never will. */
bool helper_poll(struct message *message);

/* Completes what streams have been given, ends the thread, and frees all that is MPI's. */
void enqueue_stop(void);

#endif
