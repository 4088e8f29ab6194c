/* SPDX-License-Identifier: BSD-3-Clause */
/* The engine does the work that belongs to no single call: it handles control messages, advances
 * network transfers and polls the active list. The progress thread runs it, and so does any caller
 * that waits. */
#ifndef PARTIX_PROGRESS_ENGINE_H
#define PARTIX_PROGRESS_ENGINE_H

#include "pair/pair.h"
#include "transport/transport.h"

/* Protects UCX, matching, flag state, and every request whose guard it is. */
extern struct lock engine_lock;

/* All the calls below need the engine's lock. */

/* With `guarded`, a request that leaves the engine's lock gets its own lock instead of none. */
void engine_open(bool guarded);

/* Polls once, and returns whether anything happened. UCX's progress can cost a system call, so a
 * spinning caller may pass `with_transport` as false in most polls. */
bool engine_poll(bool with_transport);

/* Handles the control messages that have been received, and returns whether there were any. */
bool engine_handle_messages(void);

/* Moves the watchdog's control messages, which the engine only queues, to the end of `into`. */
TAILQ_HEAD(watchdog_messages, control_message);
void engine_take_watchdog_messages(struct watchdog_messages *into);

/* Reports a local failure to the peer, and advances the direct path's negotiation. Takes a request
 * with host rounds off the engine's lock once it is linked on a passive route. Destroys a freed
 * request once both sides are done, so the caller must not use a freed request afterwards. */
void engine_update(struct partix_request *request);

/* Puts a request's flag state in the active list, where it stays until it is idle. */
void engine_activate_flags(struct flag_state *state);

/* Frees all requests. */
void engine_close(void);

#endif
