/* SPDX-License-Identifier: BSD-3-Clause */
/* The staged route: the sender copies into shared memory, and the receiver copies out. */
#ifndef PARTIX_ROUTE_STAGED_H
#define PARTIX_ROUTE_STAGED_H

#include <stdbool.h>
#include <stdint.h>

struct link;

struct staged {
    /* This round's slot. */
    _Atomic uint64_t *front;
    _Atomic uint8_t *flags;
    char *payload;

    uint32_t unit;     /* bytes of one of this side's partitions */
    uint32_t in_order; /* bytes from the start that were copied in, or out, without a gap */
    uint32_t shown;    /* send: what `front` says */
    int singles;       /* send: partitions marked. Receive: those copied out one by one. */
    bool complete;
    uint64_t credit; /* send: the receiver's round, when last read */

    uint32_t slots, slot_size, flags_offset, payload_offset;
};

extern const struct route staged_route;

/* Lays the channel out, and returns its size. */
uint64_t staged_plan(struct link *link);

/* The receiver prepares a new channel. */
void staged_clear(const struct link *link);

#endif
