/* SPDX-License-Identifier: BSD-3-Clause */
/* Another process's memory, opened for the direct route. These calls use CUDA, and take no lock. */
#ifndef PARTIX_GPU_IMPORTS_H
#define PARTIX_GPU_IMPORTS_H

#include "gpu/direct.h"

/* A member is NULL if it is not open. */
struct imports {
    struct gpu *gpu;
    char *block, *payload;
    struct partix_copy_status *copy_status;
};

/* Returns false, with nothing open, and says why in `refusal`. */
bool imports_open(struct imports *imports, const struct device *device,
                  const struct direct_offer *offer, struct text *refusal);
void imports_close(const struct imports *imports);

/* The offer, with the addresses that it has in this process. */
struct direct_offer imports_translate(const struct imports *imports, struct direct_offer offer,
                                      bool we_send);

#endif
