/* SPDX-License-Identifier: BSD-3-Clause */
/* Another process's memory, opened for the direct path. These calls use CUDA, and take no lock. */
#ifndef PARTIX_GPU_IMPORTS_H
#define PARTIX_GPU_IMPORTS_H

#include "gpu/direct.h"

/* The mappings of a peer's memory in this process. A mapping is NULL if it is not open. */
struct imports {
    struct gpu *gpu;       /* the local GPU for which they are open */
    char *block, *payload; /* the allocations that hold the peer's view and buffer */
    struct partix_copy_status *copy_status; /* the sender's; only a receiver opens it */
};

/* Opens the memory of `offer`. On failure, returns false with nothing open, and says why in
 * `refusal`. */
bool imports_open(struct imports *imports, const struct device *device,
                  const struct direct_offer *offer, struct text *refusal);
void imports_close(const struct imports *imports);

/* Returns the peer's offer with its addresses translated to this process's mappings. */
struct direct_offer imports_translate(const struct imports *imports, struct direct_offer offer,
                                      bool we_send);

#endif
