/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets up the direct route, on which kernels copy between two buffers in device memory. */
#ifndef PARTIX_CORE_DIRECT_H
#define PARTIX_CORE_DIRECT_H

#include "core/device.h"
#include "route/wire.h"

/* What one side tells the other. The addresses are those of the offering process. */
struct direct_offer {
    struct partix_job job; /* its staging job, with a send's counters for this route */
    char *block;
    uint64_t *offered, *granted;
    struct partix_notices *notices;
    struct gpu *gpu;
    int64_t low; /* the payload's lowest offset */

    struct gpu_identity identity;
    struct gpu_export block_export, payload_export;
    struct shm_place notices_place;
};

struct direct {
    struct device *device;
    struct partix_board *board;
    struct direct_offer *ours, *theirs; /* NULL until there is one */
    struct imports *imports;
    bool offered, tried, opened, peer_opened;
    bool listed, opening;
    LIST_ENTRY(direct) entry;

    /* Rounds after this one take the direct route; 0 until that is decided. */
    uint64_t moved_after;
};

/* Makes this side's offer, or returns NULL if its memory cannot take the route. It calls CUDA. */
struct direct_offer *direct_make_offer(const struct device *device, struct partix_view *view);

/* These need the engine's lock. */
void direct_poll(struct direct *direct);
void direct_read(struct direct *direct, const struct letter *letter);

/* The sender has completed `round`. Moves the pair if both sides are ready. */
void direct_consider(struct direct *direct, uint64_t round);

void direct_release(struct direct *direct);

/* Opening and closing another process's memory can wait for running kernels while it keeps others
 * from being launched. So the application's thread does it, when no kernel can be waiting for us.
 * It holds `lock`, which is dropped meanwhile. */
bool direct_has_errands(void);
void direct_run_errands(struct lock *lock);

#endif
