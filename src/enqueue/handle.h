/* SPDX-License-Identifier: BSD-3-Clause */
/* An enqueued message as an MPIX_Request. */
#ifndef PARTIX_ENQUEUE_HANDLE_H
#define PARTIX_ENQUEUE_HANDLE_H

#include "base/util.h"
#include "enqueue/message.h"
#include "enqueue/queue.h"

/* Sets up and returns the request handle of a message that has been enqueued. */
struct partix_request *handle_of(struct message *message);

/* The message behind a handle, or NULL for a null request or one of another kind. */
static inline struct message *message_of(const struct partix_request *request)
{
    return request && request->kind == REQUEST_MESSAGE ? CONTAINER_OF(request, struct message, base)
                                                       : NULL;
}

/* Why the message cannot be awaited in `queue`, or on the host if `queue` is NULL. Returns NULL if
 * the wait is allowed. */
const char *message_obstacle(const struct message *message, const struct queue *queue);

#endif
