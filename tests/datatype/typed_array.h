/* SPDX-License-Identifier: BSD-3-Clause */
/* Guarded memory for an array of any datatype, with MPI_Pack and MPI_Unpack as the reference. */
#ifndef PARTIX_TEST_TYPED_ARRAY_H
#define PARTIX_TEST_TYPED_ARRAY_H

#include <mpi.h>
#include <stddef.h>

struct typed_array {
    MPI_Datatype type;
    int count;
    size_t size;           /* of the packed message */
    unsigned char *memory; /* from the lowest byte of data to the highest */
    size_t span;
    char *base; /* what MPI takes as the buffer */
};

/* All its bytes start as TEST_BLANK. The type stays the caller's. */
struct typed_array array_create(MPI_Datatype type, int count);
void array_free(struct typed_array *array);

/* The whole message, for test_free. */
unsigned char *array_pack(const struct typed_array *array);

/* Checks that the array, gaps included, is a blank one with this message unpacked into it. */
void array_check(const struct typed_array *array, const unsigned char *message);

#endif
