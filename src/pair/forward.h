/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel can stop allowing copies between two processes at any time, for example after
 * PR_SET_DUMPABLE, setuid or a new seccomp filter. The pieces of the single-copy route then travel
 * in control messages between the two engines. Both calls need the engine's lock.
 */
#ifndef PARTIX_PAIR_FORWARD_H
#define PARTIX_PAIR_FORWARD_H

#include "transport/transport.h"

/* Sends, or asks for, each piece that this rank has claimed and could not copy. */
void forward_refused_pieces(void);

/* Acts on a PIECE or a PIECE_WANTED. */
void forward_read(const struct control_message *message);

#endif
