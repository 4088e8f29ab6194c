/* SPDX-License-Identifier: BSD-3-Clause */
/* A composite request: a set of pairs, called its parts, and a schedule that says when each part's
 * partitions are sent. The engine runs the schedule, so it advances between the program's calls.
 * MPIX_Start, every wait and test, and MPIX_Request_free accept such a request. If one part fails,
 * all parts fail, so that each peer learns of the failure. */
#ifndef PARTIX_REQUEST_COMPOSITE_H
#define PARTIX_REQUEST_COMPOSITE_H

#include "request/request.h"

enum schedule_result {
    SCHEDULE_WAITING, /* nothing happened */
    SCHEDULE_MOVED,   /* it made progress, and has more to do */
    SCHEDULE_FINISHED /* it has sent everything for this round */
};

/* The first member of an algorithm's state. `begin` is called at each Start, and `advance` until it
 * returns SCHEDULE_FINISHED. Both run under the engine's lock, on any thread, and so must call
 * neither MPI nor CUDA. */
struct schedule {
    void (*begin)(struct schedule *schedule);
    enum schedule_result (*advance)(struct schedule *schedule,
                                    struct partix_request *const parts[]);
    void (*destroy)(struct schedule *schedule);
};

/* Takes ownership of the schedule and the parts. There must be at least one part, and each must
 * have a nonzero `context`. Returns NULL, and takes ownership of nothing, if memory runs out. */
struct partix_request *composite_create(struct schedule *schedule, int count,
                                        struct partix_request *const parts[]);

/* For a schedule's `advance`: a part's Parrived and Pready. */
bool composite_arrived(struct partix_request *part, int partition);
void composite_send(struct partix_request *part, int partition);

#endif
