/* SPDX-License-Identifier: BSD-3-Clause */
#include "route/copy_setup.h"

#include "base/util.h"
#include "route/channel.h"
#include "transport/transport.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

/* Limits in bytes. The refusal texts below repeat these numbers, so change both together. */
#define SINGLE_COPY_LEAST (512 * KIB + 1)
#define MAPPED_LEAST (4 * KIB)
#define MAPPED_PARTITION_LEAST 256
#define KERNEL_RUN_LEAST (8 * KIB) /* the kernel pins pages anew for each run */
#define KERNEL_PARTITION_LEAST KIB /* a partition marked out of order is a run of its own */

const char *mapped_refusal(const struct link *link, const struct offer *ours,
                           const struct offer *theirs, bool as_first_choice)
{
    if (!link->bytes)
        return "the message is empty";
    if (link->peer != transport.rank && !(ours->place.slab_size && theirs->place.slab_size))
        return "a buffer is not from MPIX_Alloc_mem";
    if (as_first_choice && link->bytes < MAPPED_LEAST)
        return "under 4 KiB";
    return as_first_choice && link->send_unit < MAPPED_PARTITION_LEAST ? "partitions under 256 B"
                                                                       : NULL;
}

const char *single_copy_refusal(const struct link *link, const struct offer *ours,
                                const struct offer *theirs, bool as_first_choice)
{
    uint64_t runs = max_u64(ours->runs, theirs->runs);
    if (!link->bytes)
        return "the message is empty";
    if (runs > 1 && link->bytes / runs < KERNEL_RUN_LEAST)
        return "contiguous runs under 8 KiB";
    if (!as_first_choice)
        return NULL;
    if (link->bytes < SINGLE_COPY_LEAST)
        return "not over 512 KiB";
    if (link->send_unit < KERNEL_PARTITION_LEAST)
        return "partitions under 1 KiB";
    /* The staged route is faster than the kernel's copy when the data is new in each round, as an
     * application's is. But once staging runs low, leave it to small messages, which have no other
     * fast route. */
    return transport.peers[link->peer].staging > STAGING_PER_PEER / 4 ? NULL
                                                                      : "staging is plentiful";
}

/* Whether the kernel lets this process copy from or to `address` in the peer. */
static bool kernel_can_reach(const struct link *link, const void *address)
{
    int pid = transport.peers[link->peer].pid;
    char byte;
    struct iovec local = {&byte, 1}, remote = {(void *)address, 1};
    /* The receive buffer must not be written yet, so test with an empty write. A system call filter
     * refuses that too. */
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == 1 &&
           (!link->sends || process_vm_writev(pid, &local, 0, &remote, 0, 0) == 0);
}

/* Finds a way to the peer's buffer: a mapping if there is one, or else through the kernel. */
static bool reach_peer(struct link *link, const struct offer *theirs,
                       const struct partix_layout *layout)
{
    struct copy *copy = &link->copy;
    *copy = (struct copy){.theirs.base = theirs->base};
    link->uses_copy = true;
    if (theirs->footprint) {
        void *own = malloc(theirs->footprint);
        if (!own)
            return false;
        copy->theirs.layout = memcpy(own, layout, theirs->footprint);
    }
    char *lowest = link->peer == transport.rank ? NULL : shm_attach(&theirs->place);
    if (lowest) {
        copy->place = theirs->place;
        copy->theirs.base = lowest - (copy->theirs.layout ? copy->theirs.layout->low : 0);
    }
    copy->mapped = lowest || (link->peer == transport.rank && link->proposed == &mapped_route);
    return copy->mapped ||
           (link->proposed == &single_copy_route && kernel_can_reach(link, theirs->lowest));
}

const char *copy_propose(struct link *link, const struct offer *theirs,
                         const struct partix_layout *layout, struct plan *plan)
{
    if (!reach_peer(link, theirs, layout))
        return link->proposed == &mapped_route ? "the send buffer cannot be mapped"
                                               : "process_vm_readv fails on the send buffer";
    const char *refusal = channel_create(link, copy_plan(link), plan);
    if (!refusal)
        copy_clear(link);
    return refusal;
}

bool copy_accept(struct link *link, const struct offer *theirs, const struct partix_layout *layout,
                 const struct plan *plan)
{
    if (!reach_peer(link, theirs, layout) || !channel_attach(link, plan))
        return false;
    copy_plan(link);
    return true;
}

void copy_release(struct link *link)
{
    if (link->copy.place.slab_size)
        shm_detach(&link->copy.place);
    free((void *)link->copy.theirs.layout);
    link->uses_copy = false;
    channel_release(link);
}
