/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens a peer's device memory by CUDA IPC, and tests that writes to another GPU arrive. */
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
    offer.copy_status = imports->copy_status;
    return offer;
}

void imports_close(const struct imports *imports)
{
    if (imports->copy_status) {
        gpu_calls.unpin(imports->gpu, imports->copy_status);
        shm_unmap_page(imports->copy_status);
    }
    if (imports->payload)
        gpu_calls.close_import(imports->gpu, imports->payload);
    if (imports->block)
        gpu_calls.close_import(imports->gpu, imports->block);
}

/* Tests access to the peer's GPU: a kernel updates the peer's word, and a copy reads it back. */
static bool passes_probe(const struct device *device, uint64_t *word)
{
    const unsigned blocks[2] = {1, 1};
    struct gpu_rows back = {.to = (char *)&device->completions->probe,
                            .from = (const char *)word,
                            .width = sizeof *word,
                            .rows = 1};
    struct gpu *gpu = device->gpu;
    return !gpu_calls.launch(gpu, GPU_PROBE, gpu_calls.stream(gpu, GPU_STREAM_CATCH_UP), blocks,
                             &word) &&
           !gpu_calls.copy(gpu, GPU_STREAM_CATCH_UP, &back) &&
           !gpu_calls.drain(gpu, GPU_STREAM_CATCH_UP) && device->completions->probe == PROBE_RESULT;
}

static bool open_copy_status(struct imports *imports, const struct shm_place *place)
{
    struct partix_copy_status *copy_status = shm_map_page(place);
    if (copy_status && gpu_calls.pin(imports->gpu, copy_status, sizeof *copy_status) == 0)
        imports->copy_status = copy_status;
    else if (copy_status)
        shm_unmap_page(copy_status);
    return imports->copy_status != NULL;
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
    else if (!sends && !open_copy_status(imports, &offer->copy_status_place))
        text_add(refusal, "the sender's shared memory cannot be mapped for the GPU");
    else if (memcmp(&own, &offer->identity, sizeof own) != 0 &&
             !passes_probe(device, imports_translate(imports, *offer, sends).probe))
        text_add(refusal, "a test write did not reach the peer's GPU");
    else
        return true;
    imports_close(imports);
    return false;
}
