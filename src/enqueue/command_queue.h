/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of each device's command ring, through which streams ask the helper thread to
 * start messages. See cuda/command_ring.h for the kernels' end. */
#ifndef PARTIX_ENQUEUE_COMMAND_QUEUE_H
#define PARTIX_ENQUEUE_COMMAND_QUEUE_H

#include "command_ring.h"
#include "gpu/device.h"

struct command_queue {
    struct command_queue *next;
    struct gpu *gpu;
    struct command_ring *ring;              /* in pinned memory */
    struct command_ring_counters *counters; /* in device memory */
    uint64_t taken;                         /* commands read so far */
    bool closed;                            /* by command_queues_close */
};

/* The command queue of the caller's current device. The first call for a device loads the kernels.
 * On failure, returns NULL and fills in `failure`. */
struct command_queue *command_queue_current(struct failure *failure);

/* Calls `handle` for each new command, in order within a device. Returns whether there were any.
 * Only one thread at a time may call this. */
bool command_queues_read(void (*handle)(struct completion_record *, enum command_kind));

/* Returns a driver error if one of the devices can run no more kernels, and otherwise 0. */
int command_queues_fault(void);

/* Stops reading the rings, and lets streams post without waiting for a free slot. The rings stay
 * allocated, because the program may still launch graphs that write to them. */
void command_queues_close(void);

#endif
