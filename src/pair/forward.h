/* SPDX-License-Identifier: BSD-3-Clause */
/* The fallback of the single-copy route. Linux can stop allowing copies between two processes at
 * any time, for example after PR_SET_DUMPABLE, setuid or a new seccomp filter. The route's pieces
 * then travel in control messages between the two engines. Both calls need the engine's lock. */
#ifndef PARTIX_PAIR_FORWARD_H
#define PARTIX_PAIR_FORWARD_H

#include "transport/transport.h"

/* Sends, or asks for, each piece that this rank has claimed and could not copy. */
void forward_refused_pieces(void);

/* Handles a CONTROL_PIECE or CONTROL_PIECE_WANTED. The caller keeps the message. */
void forward_read(const struct control_message *message);

#endif
