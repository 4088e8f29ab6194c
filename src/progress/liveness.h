/* SPDX-License-Identifier: BSD-3-Clause */
/* Detects a peer that has died, is silent, or has called MPI_Finalize. A death ends the job, since
 * MPI_Finalize could never return. A silent peer may go on later, so it is only reported, unless
 * PARTIX_PEER_TIMEOUT is set. Only threads that poll anyway check, so an idle rank pays nothing. */
#ifndef PARTIX_PROGRESS_LIVENESS_H
#define PARTIX_PROGRESS_LIVENESS_H

#include "transport/transport.h"

/* Whether a check is due. `now` is from clock_ns. Needs no lock. */
bool liveness_due(uint64_t now);

/* These need the engine's lock. */

/* Checks on the peers of this rank's requests, if that is due. */
void liveness_poll(uint64_t now);

/* Handles a CONTROL_PING or CONTROL_PONG. The caller keeps the message. */
void liveness_read(const struct control_message *message);

/* liveness_leave is called from MPI_Finalize, and fails the rounds that peers could still wait for.
 * From then until liveness_close, this rank's pongs say that it is finalizing. */
void liveness_leave(void);
void liveness_close(void);

#endif
