/* SPDX-License-Identifier: BSD-3-Clause */
#include "payload.h"

#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "gpu.h"
#include "job.h"

/* An MPI library ignores the key. */
static void *allocate_shared(size_t bytes, enum method method)
{
    void *buffer = NULL;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "partix_alloc_mem", "shared");
    calls_of(method)->Alloc_mem((MPI_Aint)bytes, info, &buffer);
    MPI_Info_free(&info);
    return buffer;
}

unsigned char *payload_allocate(size_t bytes, enum method method)
{
    void *buffer = NULL;
    if (options.memory == MEMORY_MALLOC)
        buffer = malloc(bytes);
    else if (options.memory == MEMORY_ALLOC_MEM)
        buffer = allocate_shared(bytes, method);
    else
        buffer = gpu_allocate(bytes, options.memory == MEMORY_PINNED);
    if (!buffer)
        job_fail("out of memory");
    return buffer;
}

void payload_free(unsigned char *buffer, enum method method)
{
    if (options.memory == MEMORY_MALLOC)
        free(buffer);
    else if (options.memory == MEMORY_ALLOC_MEM)
        calls_of(method)->Free_mem(buffer);
    else
        gpu_free(buffer, options.memory == MEMORY_PINNED);
}

static uint64_t word_at(size_t offset, uint64_t seed)
{
    uint64_t word = offset * 0x9e3779b97f4a7c15U + seed * 0xd1342543de82ef95U;
    return word ^ word >> 32;
}

static void fill_host(unsigned char *buffer, size_t bytes, uint64_t seed)
{
    uint64_t word;
    size_t offset = 0;
    for (; offset + sizeof word <= bytes; offset += sizeof word) {
        word = word_at(offset, seed);
        memcpy(buffer + offset, &word, sizeof word);
    }
    word = word_at(offset, seed);
    memcpy(buffer + offset, &word, bytes - offset);
}

static bool host_matches(const unsigned char *buffer, size_t bytes, uint64_t seed)
{
    uint64_t word;
    uint64_t difference = 0;
    size_t offset = 0;
    for (; offset + sizeof word <= bytes; offset += sizeof word) {
        memcpy(&word, buffer + offset, sizeof word);
        difference |= word ^ word_at(offset, seed);
    }
    word = word_at(offset, seed);
    return difference == 0 && memcmp(buffer + offset, &word, bytes - offset) == 0;
}

void payload_fill(unsigned char *buffer, size_t bytes, uint64_t seed)
{
    if (options.memory != MEMORY_DEVICE) {
        fill_host(buffer, bytes, seed);
        return;
    }
    unsigned char *copy = job_allocate(bytes, 1);
    fill_host(copy, bytes, seed);
    gpu_copy(buffer, copy, bytes);
    free(copy);
}

bool payload_matches(const unsigned char *buffer, size_t bytes, uint64_t seed)
{
    if (options.memory != MEMORY_DEVICE)
        return host_matches(buffer, bytes, seed);
    unsigned char *copy = job_allocate(bytes, 1);
    gpu_copy(copy, buffer, bytes);
    bool matches = host_matches(copy, bytes, seed);
    free(copy);
    return matches;
}

void payload_stamp(unsigned char *buffer, struct shape shape, int partition, int stamp)
{
    size_t bytes = (size_t)shape.partition_bytes;
    for (size_t i = 0; i < bytes; i += CACHE_LINE)
        buffer[(size_t)partition * bytes + i] = (unsigned char)stamp;
}

bool payload_has_stamp(const unsigned char *buffer, struct shape shape, int stamp)
{
    if (options.memory == MEMORY_DEVICE)
        return gpu_has_stamp(buffer, shape.partitions, shape.partition_bytes, stamp);

    size_t bytes = (size_t)shape.partition_bytes;
    int difference = 0;
    for (int partition = 0; partition < shape.partitions; partition++, buffer += bytes)
        for (size_t i = 0; i < bytes; i += CACHE_LINE)
            difference |= buffer[i] ^ stamp;
    return difference == 0;
}
