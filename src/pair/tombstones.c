/* SPDX-License-Identifier: BSD-3-Clause */
/* The tombstone index: a hash table to avoid duplicates, and a queue to check entries in entry. */
#include "pair/tombstones.h"

#include "base/table.h"

#include <stdlib.h>

enum { CHECKS_PER_CALL = 2 };

struct tombstone_key {
    struct table_node node;
    struct site {
        struct comm *comm; /* holds a reference */
        int32_t peer, sends;
    } site;
    STAILQ_ENTRY(tombstone_key) entry;
};

static struct table tombstone_keys = {.key_size = sizeof(struct site)};
static STAILQ_HEAD(, tombstone_key) check_queue = STAILQ_HEAD_INITIALIZER(check_queue);

void tombstones_add(const struct partix_request *request)
{
    struct site site = {request->comm, request->link.peer, request->link.sends};
    struct tombstone_key *tombstone_key =
        table_find(&tombstone_keys, &site) ? NULL : malloc(sizeof *tombstone_key);
    if (!tombstone_key)
        return;
    tombstone_key->site = site;
    comm_retain(site.comm);
    table_add(&tombstone_keys, &tombstone_key->node);
    STAILQ_INSERT_TAIL(&check_queue, tombstone_key, entry);
}

static void release(void *tombstone_key)
{
    comm_release(((struct tombstone_key *)tombstone_key)->site.comm);
    free(tombstone_key);
}

void tombstones_collect(void (*forget)(struct comm_id comm, int peer, bool sends))
{
    for (int checks = 0; checks < CHECKS_PER_CALL && !STAILQ_EMPTY(&check_queue); checks++) {
        struct tombstone_key *tombstone_key = STAILQ_FIRST(&check_queue);
        STAILQ_REMOVE_HEAD(&check_queue, entry);
        if (comm_is_unused(tombstone_key->site.comm)) {
            forget(comm_id(tombstone_key->site.comm), tombstone_key->site.peer,
                   tombstone_key->site.sends);
            table_remove(&tombstone_keys, &tombstone_key->node);
            release(tombstone_key);
        } else {
            STAILQ_INSERT_TAIL(&check_queue, tombstone_key, entry);
        }
    }
}

void tombstones_close(void)
{
    table_clear(&tombstone_keys, release);
    STAILQ_INIT(&check_queue);
}
