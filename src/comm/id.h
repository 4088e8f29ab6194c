/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Communicator ids form trees: a child's is a hash of its parent's and a number.
 *
 * An id need only be unique among the communicators of one process, because a message goes from a
 * member to a member. So the disjoint results of one split may share theirs.
 */
#ifndef PARTIX_COMM_ID_H
#define PARTIX_COMM_ID_H

#include "base/util.h"
#include "comm/comm.h"

/* COMM_ROOT_AGREED is the parent of the ids that partix_comm_agree gives out. */
enum comm_root { COMM_ROOT_WORLD = 1, COMM_ROOT_SELF, COMM_ROOT_AGREED };

static inline struct comm_id comm_id_root(enum comm_root root)
{
    return (struct comm_id){{root, 0}};
}

/* Derives a child's id with a Feistel network keyed by `number`. */
static inline struct comm_id comm_id_child(struct comm_id id, uint64_t number)
{
    for (unsigned round = 1; round <= 6; round++) {
        uint64_t x = (id.word[round % 2] ^ number) + round * UINT64_C(0x9e3779b97f4a7c15);
        id.word[1 - round % 2] ^= mix_u64(x);
    }
    return id;
}

#endif
