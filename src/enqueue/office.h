/* SPDX-License-Identifier: BSD-3-Clause */
/* The host's end of each device's mailbox. */
#ifndef PARTIX_ENQUEUE_OFFICE_H
#define PARTIX_ENQUEUE_OFFICE_H

#include "gpu/device.h"
#include "mailbox.h"

struct office {
    struct office *next;
    struct gpu *gpu;
    struct mailbox *mailbox;
    struct mailbox_counters *counters;
    uint64_t taken;
    bool closed;
};

/* That of the caller's current device. The first call for a device loads the kernels. On failure,
 * returns NULL and fills in `failure`. */
struct office *office_current(struct failure *failure);

/* Hands over the notices that have come, each device's in order. Returns whether there were any.
 * One thread at a time may call this. */
bool offices_read(void (*heed)(struct envelope *, enum notice_kind));

/* A driver error, if one of the devices will run no more kernels. */
int offices_fault(void);

/* From now on no stream waits for a slot. The memory stays, for graphs that are still launched. */
void offices_close(void);

#endif
