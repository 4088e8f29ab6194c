/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of each device's mailbox. */
#ifndef PARTIX_ENQUEUE_COMMAND_QUEUE_H
#define PARTIX_ENQUEUE_COMMAND_QUEUE_H

#include "command_ring.h"
#include "gpu/device.h"

struct command_queue {
    struct command_queue *next;
    struct gpu *gpu;
    struct command_ring *ring;
    struct command_ring_counters *counters;
    uint64_t taken;
    bool closed;
};

/* That of the caller's current device. The first call for a device loads the kernels. On failure,
 * returns NULL and fills in `failure`. */
struct command_queue *command_queue_current(struct failure *failure);

/* Hands over the notices that have come, each device's in order. Returns whether there were any.
 * One thread at a time may call this. */
bool command_queues_read(void (*handle)(struct completion_record *, enum command_kind));

/* A driver error, if one of the devices will run no more kernels. */
int command_queues_fault(void);

/* From now on no stream waits for a slot. The memory stays, for graphs that are still launched. */
void command_queues_close(void);

#endif
