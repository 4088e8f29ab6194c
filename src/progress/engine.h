/* SPDX-License-Identifier: BSD-3-Clause */
/* The work that belongs to no one caller: letters, network transfers and flag arrays. The progress
 * thread does it, and so does any caller that waits. */
#ifndef PARTIX_PROGRESS_ENGINE_H
#define PARTIX_PROGRESS_ENGINE_H

#include "pair/pair.h"
#include "transport/transport.h"

/* Protects UCX, matching, triggers, and every request whose guard it is. */
extern struct lock engine_lock;

/* All these need the lock. */

/* `guarded` says that no request may go without a guard. */
void engine_open(bool guarded);

/* Returns whether anything happened. UCX's progress costs a system call, so a spinning caller may
 * leave it out of most polls. */
bool engine_poll(bool with_transport);

bool engine_handle_messages(void);

/* Appends the watchdog's letters, which the engine only sets aside. */
TAILQ_HEAD(watchdog_messages, control_message);
void engine_take_watchdog_messages(struct watchdog_messages *into);

/* Brings a request's lock, its peer and its very existence in line with its state. */
void engine_update(struct partix_request *request);

/* Has the engine poll a request's flag arrays, until they are idle. */
void engine_watch_flags(struct flag_state *state);

/* Frees all requests. */
void engine_close(void);

#endif
