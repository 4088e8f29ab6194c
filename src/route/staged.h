/* SPDX-License-Identifier: BSD-3-Clause */
/* The staged route: the sender copies into shared memory, and the receiver copies out. */
#ifndef PARTIX_ROUTE_STAGED_H
#define PARTIX_ROUTE_STAGED_H

#include "base/bytes.h"
#include "route/scan_delay.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct link;

/* A link's state on the staged route. The top of staged.c explains the slots. */
struct staged {
    /* This round's slot. */
    _Atomic uint64_t *watermark;
    _Atomic uint8_t *flags;
    char *payload, *bounce; /* equal, unless partitions are small */

    uint32_t unit;      /* bytes of one of this side's partitions */
    uint32_t in_order;  /* receive: bytes from the start that were copied out without a gap */
    uint32_t published; /* send: what `watermark` says */
    int singles;        /* partitions marked out of order (send), or copied out singly (receive) */
    struct scan_delay scan_delay; /* receive: since the last copy */
    bool complete;
    uint64_t credit; /* send: the receiver's round, when last read */

    /* Send: all partitions below `next` were marked in order. Those from `next` up to `quick_end`
     * may use staged_send_quick, since they are short and do not move `watermark`. Receive: all
     * below `next` are known to have arrived. */
    int next, quick_end;
    const char *source; /* the user's buffer */
    uint8_t stamp;      /* the round's low byte: the value of a flag that is set */

    /* The channel's layout. Offsets are in bytes from the start of a slot. */
    uint32_t slots, slot_size, flags_offset, payload_offset, bounce_offset;
};

extern const struct route staged_route;

/* Sends partition `next`, which is below `quick_end`. */
static inline void staged_send_quick(struct staged *staged, int partition)
{
    uint32_t unit = staged->unit, position = (uint32_t)partition * unit;
    char *to = staged->bounce + position;
    _Atomic uint8_t *flag = &staged->flags[partition];
    uint8_t stamp = staged->stamp;
    staged->next = partition + 1;
    copy_short(to, staged->source + position, unit);
    /* Releases [staged-flag]: the partition's bytes in the bounce buffer. */
    atomic_store_explicit(flag, stamp, memory_order_release);
}

#endif
