/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A request that is made of pairs, called its parts, and a schedule that says when each part's
 * partitions are sent. The engine runs the schedule, so it goes on while the rank is away.
 *
 * MPIX_Start, every wait and test, and MPIX_Request_free take such a request. If one part fails,
 * all do, so that each peer learns of it.
 */
#ifndef PARTIX_REQUEST_COMPOSITE_H
#define PARTIX_REQUEST_COMPOSITE_H

#include "request/request.h"

enum schedule_result {
    SCHEDULE_WAITING, /* nothing happened */
    SCHEDULE_MOVED,
    SCHEDULE_FINISHED /* it has sent everything of this round */
};

/* The first member of an algorithm's state. `begin` and `advance` run under the engine's lock, on
 * any thread, and so must call neither MPI nor CUDA. */
struct schedule {
    void (*begin)(struct schedule *schedule);
    enum schedule_result (*advance)(struct schedule *schedule,
                                    struct partix_request *const parts[]);
    void (*destroy)(struct schedule *schedule);
};

/* Takes over the schedule, and the parts, which are at least one and were created with a `context`.
 * Returns NULL, and takes over nothing, if memory runs out. */
struct partix_request *composite_create(struct schedule *schedule, int count,
                                        struct partix_request *const parts[]);

/* For a schedule's `advance`: a part's Parrived and Pready. */
bool composite_arrived(struct partix_request *part, int partition);
void composite_send(struct partix_request *part, int partition);

#endif
