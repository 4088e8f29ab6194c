/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The receiving rank's record of unmatched inits. Every call needs the engine's lock.
 *
 * Sends and receives of one key stand opposite each other in the order of their init calls. Two
 * that face each other match once both have started. One that is freed without ever starting keeps
 * its place as a tombstone: two tombstones cancel, and one is skipped when its opposite starts.
 */
#ifndef PARTIX_CORE_MATCH_H
#define PARTIX_CORE_MATCH_H

#include "core/pair.h"

struct match_entry;

/* Called with the owners of each send and receive that match. */
typedef void match_handler(void *send, void *receive);

/* A send has the id by which its rank names it; a receive has 0. */
struct match_entry *match_add(const struct match_key *key, uint64_t send_id);

struct match_entry *match_find_send(int world_source, uint64_t send_id);

/* After either, the entry may be gone. */
void match_start(struct match_entry *entry, void *owner, match_handler *matched);
void match_bury(struct match_entry *entry, match_handler *matched);

/* Forgets everything, and calls reserve_free on the owners of sends. */
void match_close(void);

#endif
