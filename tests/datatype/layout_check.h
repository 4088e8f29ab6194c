/* SPDX-License-Identifier: BSD-3-Clause */
/* Compares a datatype's layout, the walker and the host copies with the MPI library. */
#ifndef PARTIX_TEST_LAYOUT_CHECK_H
#define PARTIX_TEST_LAYOUT_CHECK_H

#include "random_type.h"
#include "typed_array.h"

#include <partix/detail/layout.h>

/* The layout, for free(). Flattening must succeed. */
struct partix_layout *layout_of(MPI_Datatype type, uint64_t count);

/* Where the copy in users' kernels finds a position. */
int64_t offset_in_kernel(const struct partix_layout *layout, uint64_t position);

/* The header's fields, the span at every position, and buffer_pack on random ranges. */
void check_reading(struct type_source *source, MPI_Datatype type, int count);

/* buffer_unpack on random ranges. The type must not overlap itself. */
void check_writing(struct type_source *source, MPI_Datatype type, int count);

/* buffer_copy on random ranges that both arrays have. It overwrites both. */
void check_copying(struct type_source *source, struct typed_array *to, struct typed_array *from);

#endif
