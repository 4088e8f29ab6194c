/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each side sends GPU_OFFER once the pair is linked. The receiver answers GPU_READY when it has
 * opened the sender's memory. The sender, having opened the receiver's, sends GPU_MOVE at the end
 * of a round. Until then, and for good if any step fails, rounds go through staging.
 */
#include "core/direct.h"

#include "core/pairing.h"
#include "core/show.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What this process has opened of another's. */
struct imports {
    struct imports *next;
    struct gpu *gpu;
    char *block, *payload;
    struct partix_notices *notices;
    bool pinned;
};

static LIST_HEAD(, direct) unopened;
static struct imports *unclosed;
static atomic_bool errands;

static bool to_self(const struct device *device)
{
    return device->request->link.peer == wire.rank;
}

static void *decline(const struct device *device, const char *why)
{
    show_change(device->request, "not gpu-direct (%s, on rank %d)", why, wire.rank);
    return NULL;
}

struct direct_offer *direct_make_offer(const struct device *device, struct partix_view *view)
{
    const struct link *link = &device->request->link;
    if (device->request->no_peer || !wire.peers[link->peer].near)
        return NULL;
    if (!device->staging)
        return decline(device, "the buffer is not in device memory");
    if (!settings.gpu_direct)
        return decline(device, "PARTIX_GPU_DIRECT is off");
    const struct partix_layout *layout = device->payload.layout;
    const struct partix_view *image = &device->image;
    struct direct_offer offer = {.job = image->staging,
                                 .block = (char *)view,
                                 .offered = image->offered,
                                 .granted = &image->counters->granted,
                                 .notices = &image->board->notices,
                                 .gpu = device->gpu,
                                 .low = layout ? layout->low : 0};
    offer.job.claimed = device->direct_claimed;
    offer.job.copied = device->direct_copied;
    if (!to_self(device)) {
        uint64_t extent = layout ? (uint64_t)(layout->high - layout->low) : link->bytes;
        offer.identity = gpu_calls.identity(device->gpu);
        offer.notices_place = shm_locate(offer.notices, sizeof *offer.notices);
        if (gpu_calls.export_memory(device->gpu, view, device->block_size, &offer.block_export) ||
            gpu_calls.export_memory(device->gpu, device->payload.base + offer.low, extent,
                                    &offer.payload_export))
            return decline(device, "CUDA cannot export the buffer");
    }
    struct direct_offer *kept = malloc(sizeof *kept);
    return kept ? memcpy(kept, &offer, sizeof offer) : NULL;
}

static void *translate(const void *address, const char *their_block, char *our_block)
{
    return address ? our_block + ((const char *)address - their_block) : NULL;
}

/* The peer's offer, with the addresses that it has in this process. */
static struct direct_offer as_imported(const struct direct *direct)
{
    struct direct_offer offer = *direct->theirs;
    const struct imports *imports = direct->imports;
    if (!imports)
        return offer;
    char *block = imports->block + offer.block_export.offset;
    struct partix_buffer *payload =
        direct->device->request->link.sends ? &offer.job.to : &offer.job.from;
    payload->base = imports->payload + offer.payload_export.offset - offer.low;
    payload->layout = translate(payload->layout, offer.block, block);
    offer.job.claimed = translate(offer.job.claimed, offer.block, block);
    offer.job.copied = translate(offer.job.copied, offer.block, block);
    offer.job.done = translate(offer.job.done, offer.block, block);
    offer.offered = translate(offer.offered, offer.block, block);
    offer.granted = translate(offer.granted, offer.block, block);
    offer.notices = imports->notices;
    return offer;
}

/* The route uses the sender's staging job, with the receive buffer in place of the staging. */
static void describe_route(struct direct *direct)
{
    struct partix_request *request = direct->device->request;
    struct direct_offer theirs = as_imported(direct);
    const struct direct_offer *sender = request->link.sends ? direct->ours : &theirs;
    const struct direct_offer *receiver = request->link.sends ? &theirs : direct->ours;
    struct partix_direct route = {sender->job, sender->offered, sender->granted, sender->notices};
    route.job.to = receiver->job.to;
    route.job.flags = NULL;
    route.job.reports = sender->notices->reports;
    route.job.scope = direct->imports ? PARTIX_SYSTEM : PARTIX_GPU;
    direct->board->direct = route;
    direct->opened = true;
    if (!request->link.sends)
        pairing_post(request, LETTER_GPU_READY, 0, NULL, 0);
}

void direct_poll(struct direct *direct)
{
    if (!direct->ours || direct->tried)
        return;
    struct partix_request *request = direct->device->request;
    if (!request->link.route || !request->link.route->passive || request->freed)
        return;
    if (!direct->offered) {
        direct->offered = true;
        pairing_post(request, LETTER_GPU_OFFER, 0, direct->ours, sizeof *direct->ours);
    }
    if (!direct->theirs)
        return;
    direct->tried = true;
    if (!to_self(direct->device)) {
        LIST_INSERT_HEAD(&unopened, direct, entry);
        direct->listed = true;
        errands = true;
    } else if (direct->theirs->gpu == direct->device->gpu) {
        describe_route(direct);
    } else {
        decline(direct->device, "the buffers are on different devices");
    }
}

void direct_read(struct direct *direct, const struct letter *letter)
{
    const struct envelope *envelope = (const void *)letter->body;
    if (envelope->kind == LETTER_GPU_READY) {
        direct->peer_opened = true;
    } else if (envelope->kind == LETTER_GPU_MOVE) {
        direct->moved_after = envelope->value;
    } else {
        direct->theirs = malloc(sizeof *direct->theirs);
        if (direct->theirs)
            memcpy(direct->theirs, envelope + 1, sizeof *direct->theirs);
        direct_poll(direct);
    }
}

void direct_consider(struct direct *direct, uint64_t round)
{
    if (direct->opened && direct->peer_opened) {
        direct->moved_after = round;
        show_change(direct->device->request,
                    "moves to gpu-direct after round %" PRIu64
                    " (each side's kernels can address the other's buffer)",
                    round);
        pairing_post(direct->device->request, LETTER_GPU_MOVE, round, NULL, 0);
    }
}

static void unlist(struct direct *direct)
{
    if (direct->listed)
        LIST_REMOVE(direct, entry);
    direct->listed = false;
}

void direct_release(struct direct *direct)
{
    unlist(direct);
    if (direct->imports) {
        direct->imports->next = unclosed;
        unclosed = direct->imports;
        errands = true;
    }
    free(direct->ours);
    free(direct->theirs);
}

static void close_imports(struct imports *imports)
{
    if (imports->pinned)
        gpu_calls.unpin(imports->gpu, imports->notices);
    if (imports->notices)
        shm_unmap_page(imports->notices);
    if (imports->payload)
        gpu_calls.close_import(imports->gpu, imports->payload);
    if (imports->block)
        gpu_calls.close_import(imports->gpu, imports->block);
    free(imports);
}

static struct imports *open_imports(struct gpu *gpu, const struct direct_offer *offer, bool sends)
{
    struct imports *imports =
        gpu_calls.reaches(gpu, &offer->identity) ? calloc(1, sizeof *imports) : NULL;
    if (!imports)
        return NULL;
    imports->gpu = gpu;
    bool opened = !gpu_calls.import_memory(gpu, &offer->block_export, &imports->block) &&
                  !gpu_calls.import_memory(gpu, &offer->payload_export, &imports->payload);
    if (opened && !sends) {
        imports->notices = shm_map_page(&offer->notices_place);
        imports->pinned =
            imports->notices && !gpu_calls.pin(gpu, imports->notices, sizeof *imports->notices);
        opened = imports->pinned;
    }
    if (opened)
        return imports;
    close_imports(imports);
    return NULL;
}

bool direct_has_errands(void)
{
    return atomic_load_explicit(&errands, memory_order_relaxed);
}

/* Closes first: the peer may have a new buffer at the address of one that we still hold open. */
void direct_run_errands(struct lock *lock)
{
    errands = false;
    for (struct imports *imports; (imports = unclosed);) {
        unclosed = imports->next;
        lock_drop(lock);
        close_imports(imports);
        lock_take(lock);
    }
    for (struct direct *direct; (direct = LIST_FIRST(&unopened));) {
        struct partix_request *request = direct->device->request;
        unlist(direct);
        if (request->freed || request->peer_closed)
            continue;
        direct->opening = true;
        lock_drop(lock);
        struct imports *imports =
            open_imports(direct->device->gpu, direct->theirs, request->link.sends);
        lock_take(lock);
        direct->opening = false;
        direct->imports = imports;
        if (!imports)
            decline(direct->device, "CUDA cannot open the peer's memory");
        if (imports && !request->freed)
            describe_route(direct);
    }
}
