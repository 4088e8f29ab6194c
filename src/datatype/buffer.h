/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies byte ranges of the packed message between host buffers of any layout. */
#ifndef PARTIX_DATATYPE_BUFFER_H
#define PARTIX_DATATYPE_BUFFER_H

#include <partix/detail/layout.h>

/* Copies positions [position, position + bytes) of the message. Gaps are never touched. */
void buffer_copy(struct partix_buffer to, struct partix_buffer from, uint64_t position,
                 uint64_t bytes);

/* Copy the same range to or from `packed`, which holds just those bytes. */
void buffer_pack(void *packed, struct partix_buffer from, uint64_t position, uint64_t bytes);
void buffer_unpack(struct partix_buffer to, const void *packed, uint64_t position, uint64_t bytes);

/* buffer_pack, for a destination that was last read by another core. */
void buffer_pack_across(void *packed, struct partix_buffer from, uint64_t position, uint64_t bytes);

#endif
