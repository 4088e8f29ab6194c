/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The receiving rank's record of unmatched inits. Every call needs the engine's lock.
 *
 * The sends and the receives of one key form two lists, each in the order of the init calls.
 * Entries at the same position are "opposites", and match once both have started. A request that is
 * freed without ever starting keeps its position as a tombstone. Two opposite tombstones cancel,
 * and a tombstone is skipped when its opposite starts.
 */
#ifndef PARTIX_PAIR_MATCH_H
#define PARTIX_PAIR_MATCH_H

#include "pair/pair.h"

struct match_entry;

/* Called with the owners of each send and receive that match. */
typedef void match_handler(void *send, void *receive);

/* Appends an init. `send_id` is a send's link id on its own rank, or 0 for a receive. */
struct match_entry *match_add(const struct match_key *key, uint64_t send_id);

/* Returns NULL if the send has been matched or withdrawn. */
struct match_entry *match_find_send(int world_source, uint64_t send_id);

/* match_start records a Start, with an `owner` to pass to the handler. match_withdraw turns the
 * entry into a tombstone. Either may match other entries too, and may free this one. */
void match_start(struct match_entry *entry, void *owner, match_handler *matched);
void match_withdraw(struct match_entry *entry, match_handler *matched);

/* Takes back the start of an entry that has not matched, and returns its owner. */
void *match_retract(struct match_entry *entry);

/* No more sends, or no more receives, will be added for this communicator and sender. Drops that
 * side's tombstones for each tag on which it has nothing else. */
void match_forget(struct comm_id comm, int world_source, bool of_sends);

/* Why an entry that has started is still unmatched, for the watchdog. */
struct match_diagnosis {
    /* MATCH_NO_INIT: the entry has no opposite. MATCH_NOT_STARTED: its opposite has not started. */
    enum { MATCH_MADE, MATCH_NO_INIT, MATCH_NOT_STARTED } state;

    /* A stray is an init of the other direction, between the same two ranks, that has no opposite
     * either. It suggests a wrong tag or communicator. */
    bool has_stray, stray_elsewhere; /* elsewhere: on another communicator */
    int stray_tag;
};

/* Fills in `state` only. */
struct match_diagnosis match_diagnosis(const struct match_entry *entry);

/* Fills in the members about a stray. Takes time in proportion to the number of keys. */
void match_find_stray(const struct match_entry *entry, struct match_diagnosis *diagnosis);

/* Frees all entries, and calls reserve_free on the owners of sends. */
void match_close(void);

#endif
