/* SPDX-License-Identifier: BSD-3-Clause */
/* Host buffers between guard zones. */
#ifndef PARTIX_TEST_MEMORY_H
#define PARTIX_TEST_MEMORY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum test_memory {
    TEST_MALLOC,
    TEST_ALLOC_MEM, /* MPIX_Alloc_mem */
};

/* A buffer of TEST_BLANK bytes, aligned to 16. */
unsigned char *test_alloc_kind(size_t size, enum test_memory kind);

/* The same, of the kind that this run's route needs. */
unsigned char *test_alloc(size_t size);

/* Checks the guard zones, and frees. */
#define test_free(buffer) test_free_at(__FILE__, __LINE__, buffer)
void test_free_at(const char *file, int line, void *buffer);

#ifdef __cplusplus
}
#endif

#endif
