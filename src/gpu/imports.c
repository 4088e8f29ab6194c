/* SPDX-License-Identifier: BSD-3-Clause */
#include "gpu/imports.h"

#include "probe.h"

#include <string.h>

static void *translate(const void *address, const char *their_block, char *our_block)
{
    return address ? our_block + ((const char *)address - their_block) : NULL;
}

struct direct_offer imports_translate(const struct imports *imports, struct direct_offer offer,
                                      bool we_send)
{
    char *block = imports->block + offer.block_export.offset;
    struct partix_buffer *payload = we_send ? &offer.job.to : &offer.job.from;
    payload->base = imports->payload + offer.payload_export.offset - offer.low;
    payload->layout = translate(payload->layout, offer.block, block);
    offer.job.claimed = translate(offer.job.claimed, offer.block, block);
    offer.job.copied = translate(offer.job.copied, offer.block, block);
    offer.job.done = translate(offer.job.done, offer.block, block);
    offer.offered = translate(offer.offered, offer.block, block);
    offer.granted = translate(offer.granted, offer.block, block);
    offer.probe = translate(offer.probe, offer.block, block);
    offer.notices = imports->notices;
    return offer;
}

void imports_close(const struct imports *imports)
{
    if (imports->notices) {
        gpu_calls.unpin(imports->gpu, imports->notices);
        shm_unmap_page(imports->notices);
    }
    if (imports->payload)
        gpu_calls.close_import(imports->gpu, imports->payload);
    if (imports->block)
        gpu_calls.close_import(imports->gpu, imports->block);
}

/* A kernel updates the peer's word, and the copy engine reads it back. */
static bool passes_probe(const struct device *device, uint64_t *word)
{
    const unsigned blocks[2] = {1, 1};
    struct gpu_rows back = {.to = (char *)&device->receipts->probe,
                            .from = (const char *)word,
                            .width = sizeof *word,
                            .rows = 1};
    struct gpu *gpu = device->gpu;
    return !gpu_calls.launch(gpu, GPU_PROBE, gpu_calls.lane(gpu, GPU_LANE_SWEEP), blocks, &word) &&
           !gpu_calls.copy(gpu, GPU_LANE_SWEEP, &back) && !gpu_calls.drain(gpu, GPU_LANE_SWEEP) &&
           device->receipts->probe == PROBE_RESULT;
}

static bool open_notices(struct imports *imports, const struct shm_place *place)
{
    struct partix_notices *notices = shm_map_page(place);
    if (notices && gpu_calls.pin(imports->gpu, notices, sizeof *notices) == 0)
        imports->notices = notices;
    else if (notices)
        shm_unmap_page(notices);
    return imports->notices != NULL;
}

bool imports_open(struct imports *imports, const struct device *device,
                  const struct direct_offer *offer, struct text *refusal)
{
    struct gpu *gpu = device->gpu;
    bool sends = device->request->link.sends;
    const char *unreachable = gpu_calls.unreachable(gpu, &offer->identity);
    if (unreachable) {
        text_add(refusal, "%s", unreachable);
        return false;
    }
    *imports = (struct imports){.gpu = gpu};
    struct gpu_identity own = gpu_calls.identity(gpu);
    int error = gpu_calls.import_memory(gpu, &offer->block_export, &imports->block);
    if (!error)
        error = gpu_calls.import_memory(gpu, &offer->payload_export, &imports->payload);
    if (error)
        text_add(refusal, "CUDA cannot open the peer's memory: %s", gpu_calls.explain(error));
    else if (!sends && !open_notices(imports, &offer->notices_place))
        text_add(refusal, "the sender's shared memory cannot be mapped for the GPU");
    else if (memcmp(&own, &offer->identity, sizeof own) != 0 &&
             !passes_probe(device, imports_translate(imports, *offer, sends).probe))
        text_add(refusal, "a test write did not reach the peer's GPU");
    else
        return true;
    imports_close(imports);
    return false;
}
