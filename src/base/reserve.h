/* SPDX-License-Identifier: BSD-3-Clause */
/* malloc with a small reserve behind it, for what has no caller to refuse: control messages and the
 * records of peers' inits. It lets ranks tell each other that memory has run out. The caller
 * serialises these calls. */
#ifndef PARTIX_BASE_RESERVE_H
#define PARTIX_BASE_RESERVE_H

#include <stddef.h>

enum { RESERVE_BLOCK = 512 };

/* NULL only if malloc fails, and the reserve is used up or `size` is over RESERVE_BLOCK. */
void *reserve_alloc(size_t size);

/* Also takes NULL, and what came from malloc. */
void reserve_free(void *block);

#endif
