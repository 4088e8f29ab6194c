/* SPDX-License-Identifier: BSD-3-Clause */
/* malloc with a small static reserve behind it, for allocations whose failure cannot be returned to
 * a caller: control messages and the records of peers' inits. The reserve lets ranks tell each
 * other that memory has run out. The caller serialises these calls. */
#ifndef PARTIX_BASE_RESERVE_H
#define PARTIX_BASE_RESERVE_H

#include <stddef.h>

enum { RESERVE_BLOCK = 512 };

/* NULL only if malloc fails, and the reserve is used up or `size` is over RESERVE_BLOCK. */
void *reserve_alloc(size_t size);

/* Also accepts NULL, and any block from malloc. */
void reserve_free(void *block);

#endif
