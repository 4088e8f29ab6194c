/* SPDX-License-Identifier: BSD-3-Clause */
/* The helper thread, which makes the MPI calls for enqueued messages, and the reference counts that
 * decide when a message is destroyed. The thread makes no CUDA call that can block. */
#ifndef PARTIX_ENQUEUE_HELPER_H
#define PARTIX_ENQUEUE_HELPER_H

#include "enqueue/message.h"

/* The kinds of reference to a message. The thread polls while a stream or a graph holds any. */
enum holder { HELD_BY_HANDLE, HELD_BY_STREAM, HELD_BY_GRAPH, HOLDERS };

/* Registers a new message with one HELD_BY_HANDLE reference, and starts the thread if need be.
 * Returns an errno value. */
int helper_register(struct message *message);

/* Add and drop a reference, and call neither MPI nor CUDA. The helper thread drops a stream's
 * reference when it reads the stream's COMMAND_START or COMMAND_RELEASE. */
void helper_hold(struct message *message, enum holder holder);
void helper_drop(struct message *message, enum holder holder);

/* Does one pass of the helper thread's work on the calling thread. Returns true once the message
 * has completed a run, or has a `fault` and so never will. */
bool helper_poll(struct message *message);

/* Waits for the operations that streams have been given, completes sends and cancels unfinished
 * receives. Ends the thread and frees the messages' MPI requests. */
void enqueue_stop(void);

#endif
