/* SPDX-License-Identifier: BSD-3-Clause */
/* The work that belongs to no one caller: letters, network transfers and flag arrays. The progress
 * thread does it, and so does any caller that waits. */
#ifndef PARTIX_PROGRESS_ENGINE_H
#define PARTIX_PROGRESS_ENGINE_H

#include "pair/pair.h"
#include "transport/wire.h"

/* Protects UCX, matching, triggers, and every request whose guard it is. */
extern struct lock engine_lock;

/* All these need the lock. */

/* `guarded` says that no request may go without a guard. */
void engine_open(bool guarded);

/* Returns whether anything happened. UCX's progress costs a system call, so a spinning caller may
 * leave it out of most polls. */
bool engine_poll(bool with_wire);

bool engine_read_letters(void);

/* Appends the watchdog's letters, which the engine only sets aside. */
TAILQ_HEAD(inquiries, letter);
void engine_take_inquiries(struct inquiries *into);

/* Brings a request's lock, its peer and its very existence in line with its state. */
void engine_settle(struct partix_request *request);

/* Frees all requests. */
void engine_close(void);

#endif
