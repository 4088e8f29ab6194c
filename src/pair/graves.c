/* SPDX-License-Identifier: BSD-3-Clause */
#include "pair/graves.h"

#include "base/table.h"

#include <stdlib.h>

enum { LOOKS = 2 };

struct grave {
    struct table_node node;
    struct site {
        struct comm *comm; /* a reference */
        int32_t peer, sends;
    } site;
    STAILQ_ENTRY(grave) turn;
};

static struct table graves = {.key_size = sizeof(struct site)};
static STAILQ_HEAD(, grave) turns = STAILQ_HEAD_INITIALIZER(turns);

void graves_add(const struct partix_request *request)
{
    struct site site = {request->comm, request->link.peer, request->link.sends};
    struct grave *grave = table_find(&graves, &site) ? NULL : malloc(sizeof *grave);
    if (!grave)
        return;
    grave->site = site;
    comm_retain(site.comm);
    table_add(&graves, &grave->node);
    STAILQ_INSERT_TAIL(&turns, grave, turn);
}

static void release(void *grave)
{
    comm_release(((struct grave *)grave)->site.comm);
    free(grave);
}

void graves_tend(void (*forget)(struct comm_id comm, int peer, bool sends))
{
    for (int looks = 0; looks < LOOKS && !STAILQ_EMPTY(&turns); looks++) {
        struct grave *grave = STAILQ_FIRST(&turns);
        STAILQ_REMOVE_HEAD(&turns, turn);
        if (comm_is_spent(grave->site.comm)) {
            forget(comm_id(grave->site.comm), grave->site.peer, grave->site.sends);
            table_remove(&graves, &grave->node);
            release(grave);
        } else {
            STAILQ_INSERT_TAIL(&turns, grave, turn);
        }
    }
}

void graves_close(void)
{
    table_clear(&graves, release);
    STAILQ_INIT(&turns);
}
