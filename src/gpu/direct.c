/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The direct path's control messages, from the sender (>) and from the receiver (<):
 *
 *   <> GPU_OFFER    once the pair is linked, by a side that has a Prequest or has received an offer
 *   <  GPU_READY    the receiver has opened the sender's memory
 *   >  GPU_MOVE     the sender has opened the receiver's too; names the first direct round
 *   <> GPU_DECLINE  a step has failed
 *   <> GPU_RECALL   the request is being freed; the peer closes its buffer and sends GPU_CLOSED
 *
 * Until the move, and for good after a failed step, rounds go through staging.
 */
#include "gpu/direct.h"

#include "gpu/imports.h"
#include "pair/pairing.h"
#include "pair/route_report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LATE_ROUND 5 /* a step that is still pending in this round is reported */

struct direct_list direct_listed;
struct direct_close_steps direct_close_steps = STAILQ_HEAD_INITIALIZER(direct_close_steps);
atomic_bool direct_has_steps;
static uint64_t unanswered_recalls;

static bool to_self(const struct device *device)
{
    return device->request->link.peer == transport.rank;
}

struct direct_offer *direct_make_offer(const struct device *device, struct partix_view *view,
                                       struct text *refusal)
{
    const struct link *link = &device->request->link;
    if (!device->staging || !transport.peers[link->peer].near || !settings.gpu_direct)
        return NULL;
    const struct partix_layout *layout = device->payload.layout;
    const struct partix_view *image = &device->image;
    struct direct_offer offer = {.job = image->staging,
                                 .block = (char *)view,
                                 .offered = image->offered,
                                 .granted = &image->counters->granted,
                                 .probe = device->probe,
                                 .copy_status = &image->control->copy_status,
                                 .gpu = device->gpu,
                                 .low = layout ? layout->low : 0};
    offer.job.claimed = device->direct_claimed;
    offer.job.copied = device->direct_copied;
    if (!to_self(device)) {
        uint64_t extent = layout ? (uint64_t)(layout->high - layout->low) : link->bytes;
        offer.identity = gpu_calls.identity(device->gpu);
        offer.copy_status_place = shm_locate(offer.copy_status, sizeof *offer.copy_status);
        int error =
            gpu_calls.export_memory(device->gpu, view, device->block_size, &offer.block_export);
        if (!error)
            error = gpu_calls.export_memory(device->gpu, device->payload.base + offer.low, extent,
                                            &offer.payload_export);
        if (error) {
            text_add(refusal, "CUDA cannot export the buffer: %s", gpu_calls.explain(error));
            return NULL;
        }
    }
    struct direct_offer *kept = malloc(sizeof *kept);
    if (!kept)
        text_add(refusal, "out of memory");
    return kept ? memcpy(kept, &offer, sizeof offer) : NULL;
}

static void set_listed(struct direct *direct, bool listed)
{
    if (listed && !direct->listed) {
        LIST_INSERT_HEAD(&direct_listed, direct, entry);
        direct_has_steps = true;
    } else if (!listed && direct->listed) {
        LIST_REMOVE(direct, entry);
    }
    direct->listed = listed;
}

/* Ends the negotiation. If kernels were never given the peer's buffer, it can be closed at once. */
static void end(struct direct *direct)
{
    direct->ended = true;
    direct->closing = direct->closing || !direct->opened;
}

static void decline(struct direct *direct, const char *why)
{
    report_route_change(direct->device->request, "not gpu-direct (%s, on rank %d)", why,
                        transport.rank);
    pairing_post(direct->device->request, CONTROL_GPU_DECLINE, 0, NULL, 0);
    end(direct);
}

/* Tests the preconditions, which both sides know once the pair is linked. Only one side reports an
 * obstacle. */
static void check_link(struct direct *direct)
{
    const struct partix_request *request = direct->device->request;
    bool peer_on_device = request->peer_buffer != BUFFER_ON_HOST;
    const char *obstacle = !peer_on_device ? "only one of the buffers is in device memory"
                           : !transport.peers[request->link.peer].near ? "the ranks share no host"
                           : !request->link.route->passive ? "the pair is on the network route"
                                                           : NULL;
    direct->checked = true;
    if (obstacle)
        end(direct);
    else if (!settings.gpu_direct)
        decline(direct, "PARTIX_GPU_DIRECT is off");
    else if (request->buffer != BUFFER_FOR_KERNELS && request->peer_buffer != BUFFER_FOR_KERNELS)
        obstacle = "neither side has a Prequest";
    if (obstacle && (!request->link.sends || !peer_on_device))
        report_route_change(request, "not gpu-direct (%s)", obstacle);
}

/* Writes the description that kernels use into the control block. The job is the sender's staging
 * job, with the receive buffer in place of the staging. */
static void describe_route(struct direct *direct)
{
    struct partix_request *request = direct->device->request;
    struct direct_offer theirs = *direct->theirs;
    if (direct->imports)
        theirs = imports_translate(direct->imports, theirs, request->link.sends);
    const struct direct_offer *sender = request->link.sends ? direct->ours : &theirs;
    const struct direct_offer *receiver = request->link.sends ? &theirs : direct->ours;
    struct partix_direct route = {sender->job, sender->offered, sender->granted,
                                  sender->copy_status};
    route.job.to = receiver->job.to;
    route.job.flags = NULL;
    route.job.reports = sender->copy_status->reports;
    route.job.scope = direct->imports ? PARTIX_SYSTEM : PARTIX_GPU;
    direct->control->direct = route;
    direct->opened = true;
    if (!request->link.sends)
        pairing_post(request, CONTROL_GPU_READY, 0, NULL, 0);
}

static void negotiate(struct direct *direct)
{
    struct partix_request *request = direct->device->request;
    if (direct->refusal) {
        decline(direct, direct->refusal);
        return;
    }
    if (direct->ours && !direct->offered) {
        direct->offered = true;
        pairing_post(request, CONTROL_GPU_OFFER, 0, direct->ours, sizeof *direct->ours);
    }
    if (!direct->ours || !direct->theirs || direct->opened)
        return;
    if (to_self(direct->device) && direct->theirs->gpu != direct->device->gpu)
        decline(direct, "the buffers are on different devices");
    else if (to_self(direct->device) || direct->imports)
        describe_route(direct);
}

/* Queues `imports` to be closed. If memory runs out, they stay open, and a waiting peer times
 * out. */
static void close_later(struct imports *imports, int waiting_rank)
{
    struct direct_close_step *closure = malloc(sizeof *closure);
    if (!closure) {
        free(imports);
        return;
    }
    *closure = (struct direct_close_step){.imports = imports, .waiting_rank = waiting_rank};
    STAILQ_INSERT_TAIL(&direct_close_steps, closure, entry);
    direct_has_steps = true;
}

/* Queues the peer's buffer to be closed, and answers a recall after that. The peer's block stays
 * open until the request is destroyed, because kernels may still poll its counters. */
static void close_payload(struct direct *direct)
{
    int waiting_rank = direct->recalled ? direct->device->request->link.peer : -1;
    struct imports *payload = NULL;
    if (direct->imports && direct->imports->payload && (payload = malloc(sizeof *payload))) {
        *payload =
            (struct imports){.gpu = direct->imports->gpu, .payload = direct->imports->payload};
        direct->imports->payload = NULL;
    }
    if (payload || (direct->recalled && direct->imports))
        close_later(payload, waiting_rank);
    else if (direct->recalled)
        direct_answer(waiting_rank);
    direct->recalled = false;
}

void direct_poll(struct direct *direct)
{
    const struct partix_request *request = direct->device->request;
    if (direct->busy)
        return;
    if (direct->device->staging && request->link.route && !direct->checked)
        check_link(direct);
    if (direct->checked && !direct->ended)
        negotiate(direct);
    set_listed(direct, direct->checked && !direct->ended && direct->theirs && !direct->opened);
    if (direct->listed && request->link.round >= LATE_ROUND && !direct->reported_late) {
        direct->reported_late = true;
        report_route_change(
            request,
            "not gpu-direct yet (no Start on rank %d has found the GPU's requests all "
            "inactive; call MPIX_Pbuf_prepare)",
            transport.rank);
    }
    if (direct->closing && !device_catching_up(direct->device))
        close_payload(direct);
}

static void keep_refusal(struct direct *direct, const struct text *refusal)
{
    if (!*refusal->chars || direct->refusal)
        return;
    direct->refusal = strdup(refusal->chars);
    if (!direct->refusal)
        end(direct);
}

void direct_adopt(struct direct *direct, struct direct_offer *offer, const struct text *refusal)
{
    direct->ours = offer;
    keep_refusal(direct, refusal);
    direct_poll(direct);
}

void direct_end_step(struct direct *direct, struct imports *imports, const struct text *refusal)
{
    direct->busy = false;
    direct->imports = imports;
    keep_refusal(direct, refusal);
    direct_poll(direct);
}

void direct_read(struct direct *direct, const struct control_message *message)
{
    const struct control_header *header = (const void *)message->body;
    const struct link *link = &direct->device->request->link;
    if (header->kind == CONTROL_GPU_READY) {
        direct->peer_opened = true;
    } else if (header->kind == CONTROL_GPU_MOVE) {
        direct->first_round = header->value;
        if (UNLIKELY(link->track))
            track_set_direct(link->track, direct->first_round);
    } else if (header->kind == CONTROL_GPU_DECLINE) {
        direct->ended = direct->closing = true;
    } else if (header->kind == CONTROL_GPU_RECALL) {
        /* After a failure our kernels may still be copying, until our user frees the request. */
        direct->ended = direct->recalled = true;
        direct->closing =
            direct->closing || !direct->first_round ||
            atomic_load_explicit(&link->last_good, memory_order_relaxed) == UINT64_MAX;
    } else if (message->truncated || !(direct->theirs = malloc(sizeof *direct->theirs))) {
        decline(direct, "out of memory");
    } else {
        memcpy(direct->theirs, header + 1, sizeof *direct->theirs);
    }
    direct_poll(direct);
}

void direct_consider(struct direct *direct, uint64_t round)
{
    if (!direct->opened || !direct->peer_opened || direct->ended || direct->first_round)
        return;
    struct partix_request *request = direct->device->request;
    direct->first_round = round;
    if (UNLIKELY(request->link.track))
        track_set_direct(request->link.track, round);
    report_route_change(request,
                        "moves to gpu-direct after round %" PRIu64
                        " (each side's kernels can address the other's buffer)",
                        round - 1);
    pairing_post(request, CONTROL_GPU_MOVE, round, NULL, 0);
}

bool direct_is_settled(const struct direct *direct)
{
    const struct partix_request *request = direct->device->request;
    if (!settings.gpu_direct || !transport.peers[request->link.peer].near || direct->ended ||
        direct->first_round ||
        atomic_load_explicit(&request->link.last_good, memory_order_relaxed) != UINT64_MAX)
        return true;
    return direct->checked && !direct->theirs && request->buffer != BUFFER_FOR_KERNELS &&
           request->peer_buffer != BUFFER_FOR_KERNELS;
}

void direct_recall(struct direct *direct)
{
    if (direct->offered && !to_self(direct->device)) {
        unanswered_recalls++;
        pairing_post(direct->device->request, CONTROL_GPU_RECALL, 0, NULL, 0);
    }
    direct->ended = direct->closing = true;
    direct_poll(direct);
}

bool direct_awaits_peers(void)
{
    return unanswered_recalls > 0;
}

void direct_count_answer(void)
{
    unanswered_recalls--;
}

void direct_answer(int rank)
{
    struct control_header header = {.kind = CONTROL_GPU_CLOSED};
    transport_send_control(rank, &header, sizeof header, NULL, 0);
}

void direct_release(struct direct *direct)
{
    set_listed(direct, false);
    if (direct->imports || direct->recalled)
        close_later(direct->imports, direct->recalled ? direct->device->request->link.peer : -1);
    free(direct->ours);
    free(direct->theirs);
    free(direct->refusal);
}
