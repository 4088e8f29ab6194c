/* SPDX-License-Identifier: BSD-3-Clause */
/* Payloads in which each byte follows from a seed and its position. */
#ifndef PARTIX_TEST_PAYLOAD_H
#define PARTIX_TEST_PAYLOAD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define TEST_INLINE static inline __host__ __device__
#else
#define TEST_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What a fresh buffer holds. No payload byte equals it. */
enum { TEST_BLANK = 0x5a };

/* Neighbouring seeds differ in every byte, so that a round number makes a good seed. */
TEST_INLINE unsigned char test_byte(uint64_t seed, uint64_t position)
{
    uint32_t hash = (uint32_t)(position + (position >> 32) * 40503U + (seed >> 7) * 0x632be5abU);
    hash *= 0x9e3779b1U;
    hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
    return (unsigned char)(0x80U | ((hash >> 25) + seed));
}

/* These three cover `size` bytes from buffer + offset. A byte's position is its offset. */
void test_fill(void *buffer, size_t offset, size_t size, uint64_t seed);
#define CHECK_PAYLOAD(buffer, offset, size, seed)                                                  \
    test_check_payload(__FILE__, __LINE__, buffer, offset, size, seed)
#define CHECK_BLANK(buffer, offset, size) test_check_blank(__FILE__, __LINE__, buffer, offset, size)

void test_check_payload(const char *file, int line, const void *buffer, size_t offset, size_t size,
                        uint64_t seed);
void test_check_blank(const char *file, int line, const void *buffer, size_t offset, size_t size);

#ifdef __cplusplus
}
#endif

#endif
