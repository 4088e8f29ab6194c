/* SPDX-License-Identifier: BSD-3-Clause */
/* The copy engine, which works while kernels fill the GPU. */
#include "emulator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EARLY_US = 20000 };

static atomic_int early_calls; /* that have returned, and whose bytes have yet to move */

struct rows {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, count;
};

struct word {
    uint64_t *address;
    uint64_t value;
};

struct fill {
    void *address;
    size_t size;
    unsigned char value;
};

static bool pageable(const void *address)
{
    return region_at(address).kind == REGION_PAGEABLE;
}

static void copy_rows(const void *data)
{
    const struct rows *rows = data;
    char *to = region_reach(rows->to, (rows->count - 1) * rows->to_pitch + rows->width);
    char *from = region_reach(rows->from, (rows->count - 1) * rows->from_pitch + rows->width);
    for (size_t row = 0; row < rows->count; row++)
        memcpy(to + row * rows->to_pitch, from + row * rows->from_pitch, rows->width);
}

/* With pageable memory, the call waits for the stream and keeps other threads out meanwhile. */
static CUresult submit_rows(const struct rows *rows, CUstream stream)
{
    bool waits = pageable(rows->to) || pageable(rows->from);
    call_begin("a copy", CALL_PLAIN);
    stream_submit(stream, copy_rows, rows, sizeof *rows);
    CUresult result = waits ? cuStreamSynchronize(stream) : CUDA_SUCCESS;
    call_end();
    return result;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    return submit_rows(&(struct rows){(char *)dst, (char *)src, 0, 0, ByteCount, 1}, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    REQUIRE(pCopy->srcMemoryType == CU_MEMORYTYPE_UNIFIED &&
                pCopy->dstMemoryType == CU_MEMORYTYPE_UNIFIED && pCopy->Height > 0,
            "this copy is not modelled");
    if (pCopy->srcPitch < pCopy->WidthInBytes || pCopy->dstPitch < pCopy->WidthInBytes)
        return CUDA_ERROR_INVALID_VALUE;
    return submit_rows(&(struct rows){(char *)pCopy->dstDevice, (char *)pCopy->srcDevice,
                                      pCopy->dstPitch, pCopy->srcPitch, pCopy->WidthInBytes,
                                      pCopy->Height},
                       hStream);
}

static void write_word(const void *data)
{
    const struct word *word = data;
    enum region_kind kind = region_at(word->address).kind;
    REQUIRE(kind != REGION_PAGEABLE && kind != REGION_MANAGED && (uintptr_t)word->address % 8 == 0,
            "a stream cannot write the word at %p", (void *)word->address);
    __atomic_store_n((uint64_t *)region_reach(word->address, 8), word->value, __ATOMIC_RELEASE);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr addr, cuuint64_t value, unsigned flags)
{
    REQUIRE(flags == CU_STREAM_WRITE_VALUE_DEFAULT, "unfenced writes are not modelled");
    stream_submit(stream, write_word, &(struct word){(uint64_t *)addr, value}, sizeof(struct word));
    return CUDA_SUCCESS;
}

static void fill_bytes(const void *data)
{
    const struct fill *fill = data;
    REQUIRE(!pageable(fill->address), "a stream cannot fill %p", fill->address);
    memset(region_reach(fill->address, fill->size), fill->value, fill->size);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    stream_submit(hStream, fill_bytes, &(struct fill){(void *)dstDevice, N, uc},
                  sizeof(struct fill));
    return CUDA_SUCCESS;
}

/* ---- The calls without a stream ---- */

static bool on_device(const void *address)
{
    return region_at(address).kind >= REGION_MANAGED;
}

static bool must_finish(const void *address)
{
    return context_finishes_copies() || region_at(address).finishes_copies;
}

static void delay(const void *unused)
{
    (void)unused;
    usleep(EARLY_US);
}

static void end_early_call(const void *bounce)
{
    free(*(void *const *)bounce);
    early_calls--;
}

/* The bytes of pageable memory wait in a bounce buffer, which the last step frees. */
static CUresult return_early(void (*run)(const void *), const void *data, size_t size, void *bounce)
{
    early_calls++;
    stream_submit(NULL, delay, "", 0);
    stream_submit(NULL, run, data, size);
    stream_submit(NULL, end_early_call, &bounce, sizeof bounce);
    return CUDA_SUCCESS;
}

CUresult copies_memcpy(void *to, const void *from, size_t size)
{
    struct rows rows = {to, from, 0, 0, size, 1};
    if (!size || !on_device(to) || region_at(from).kind == REGION_PINNED || must_finish(to) ||
        must_finish(from)) {
        submit_rows(&rows, NULL);
        return cuStreamSynchronize(NULL);
    }
    char *bounce = NULL;
    if (pageable(from)) {
        cuStreamSynchronize(NULL);
        bounce = malloc(size);
        REQUIRE(bounce, "out of memory");
        rows.from = memcpy(bounce, from, size);
    }
    return return_early(copy_rows, &rows, sizeof rows, bounce);
}

CUresult copies_memset(void *address, unsigned char value, size_t size)
{
    if (on_device(address) && !must_finish(address))
        return return_early(fill_bytes, &(struct fill){address, size, value}, sizeof(struct fill),
                            NULL);
    cuMemsetD8Async((CUdeviceptr)address, value, size, NULL);
    return cuStreamSynchronize(NULL);
}

void copies_finish_early_ones(void)
{
    if (early_calls)
        cuStreamSynchronize(NULL);
}
