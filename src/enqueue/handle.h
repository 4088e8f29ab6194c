/* SPDX-License-Identifier: BSD-3-Clause */
/* An enqueued message as an MPIX_Request. */
#ifndef PARTIX_ENQUEUE_HANDLE_H
#define PARTIX_ENQUEUE_HANDLE_H

#include "base/util.h"
#include "enqueue/message.h"
#include "enqueue/queue.h"

/* Makes the handle of a message that has been enqueued. */
struct partix_request *handle_of(struct message *message);

/* NULL for any other request. */
static inline struct message *message_of(const struct partix_request *request)
{
    return request && request->kind == REQUEST_MESSAGE ? CONTAINER_OF(request, struct message, base)
                                                       : NULL;
}

/* Why the message cannot be awaited in the queue or, without one, on the host. NULL if it can. */
const char *message_obstacle(const struct message *message, const struct queue *queue);

#endif
