/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Notices a peer that has died, is silent, or has called MPI_Finalize. A death ends the job, since
 * MPI_Finalize could never return. A silent peer may go on later, so it is only reported. Checks
 * are made only by threads that are polling anyway, so an idle rank makes none.
 */
#ifndef PARTIX_PROGRESS_LIVENESS_H
#define PARTIX_PROGRESS_LIVENESS_H

#include "transport/transport.h"

/* Needs no lock. */
bool liveness_due(uint64_t now);

/* These need the engine's lock. */

/* Checks on the peers of this rank's requests, if that is due. */
void liveness_poll(uint64_t now);

/* Acts on a PING or a PONG. */
void liveness_read(const struct control_message *message);

/* This rank is in MPI_Finalize, until liveness_close. Fails what peers could still wait for. */
void liveness_leave(void);
void liveness_close(void);

#endif
