/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/test.h"

void test_fill(void *buffer, size_t offset, size_t size, uint64_t seed)
{
    unsigned char *bytes = buffer;
    for (size_t i = offset; i < offset + size; i++)
        bytes[i] = test_byte(seed, i);
}

void test_check_payload(const char *file, int line, const void *buffer, size_t offset, size_t size,
                        uint64_t seed)
{
    /* Backwards, so that a copy that is still running gets caught. */
    const unsigned char *bytes = buffer;
    for (size_t i = offset + size; i-- > offset;)
        if (bytes[i] != test_byte(seed, i))
            test_fail(file, line, "byte %zu of [%zu, %zu) is 0x%02x%s, not 0x%02x (seed %llu)", i,
                      offset, offset + size, bytes[i], bytes[i] == TEST_BLANK ? " (blank)" : "",
                      test_byte(seed, i), (unsigned long long)seed);
}

void test_check_blank(const char *file, int line, const void *buffer, size_t offset, size_t size)
{
    const unsigned char *bytes = buffer;
    for (size_t i = offset; i < offset + size; i++)
        if (bytes[i] != TEST_BLANK)
            test_fail(file, line, "byte %zu was written: 0x%02x", i, bytes[i]);
}
