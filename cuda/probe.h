/* SPDX-License-Identifier: BSD-3-Clause */
/* A test of another GPU's memory. A driver may report peer access that the machine does not
 * deliver, as when an IOMMU drops the writes. */
#ifndef PARTIX_CUDA_PROBE_H
#define PARTIX_CUDA_PROBE_H

#include <partix/detail/atomics.h>

#define PROBE_PATTERN UINT64_C(0x9e3779b97f4a7c15)
#define PROBE_RESULT (~PROBE_PATTERN + 1)

/* Turns PROBE_PATTERN into PROBE_RESULT only if loads, stores and atomic updates all reach the
 * word. Orders nothing: the host waits for the kernel. */
PARTIX_INLINE void probe_word(uint64_t *word)
{
    partix_store(word, ~partix_load(word));
    partix_add(word, 1, PARTIX_SYSTEM);
}

#endif
