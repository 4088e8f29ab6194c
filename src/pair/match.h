/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The receiving rank's record of unmatched inits. Every call needs the engine's lock.
 *
 * Sends and receives of one key stand opposite each other in the order of their init calls. Two
 * that face each other match once both have started. One that is freed without ever starting keeps
 * its place as a tombstone: two tombstones cancel, and one is skipped when its opposite starts.
 */
#ifndef PARTIX_PAIR_MATCH_H
#define PARTIX_PAIR_MATCH_H

#include "pair/pair.h"

struct match_entry;

/* Called with the owners of each send and receive that match. */
typedef void match_handler(void *send, void *receive);

/* A send has the id by which its rank names it; a receive has 0. */
struct match_entry *match_add(const struct match_key *key, uint64_t send_id);

struct match_entry *match_find_send(int world_source, uint64_t send_id);

/* After either, the entry may be gone. */
void match_start(struct match_entry *entry, void *owner, match_handler *matched);
void match_withdraw(struct match_entry *entry, match_handler *matched);

/* Takes back the start of an entry that has not matched, and returns its owner. */
void *match_retract(struct match_entry *entry);

/* No more sends, or no more receives, will be added for this communicator and sender. Drops that
 * side's tombstones for each tag on which it has nothing else. */
void match_forget(struct comm_id comm, int world_source, bool of_sends);

/* What keeps an entry that has started from its match. */
struct match_prospect {
    enum { MATCH_MADE, MATCH_NO_INIT, MATCH_NOT_STARTED } state;

    /* An init of the opposite kind, between the same two ranks, that nothing faces either. */
    bool has_stray, stray_elsewhere; /* on another communicator */
    int stray_tag;
};

/* Leaves the stray out. */
struct match_prospect match_prospect(const struct match_entry *entry);

/* Takes time in proportion to the number of keys. */
void match_find_stray(const struct match_entry *entry, struct match_prospect *prospect);

/* Forgets everything, and calls reserve_free on the owners of sends. */
void match_close(void);

#endif
