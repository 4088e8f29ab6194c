/* SPDX-License-Identifier: BSD-3-Clause */
/* Orders partix's GPU work after work that the program has issued in streams unknown to partix. */
#include "context.h"

#include "base/clock.h"
#include "base/util.h"

#include <unistd.h>

enum {
    CONTEXT_SYNC_MEMOPS = 0x80, /* CU_CTX_SYNC_MEMOPS, which the headers of CUDA 12.0 lack */
    IDLE_POLL_US = 50
};

static bool in_one_allocation(const void *address, uint64_t size)
{
    CUdeviceptr base = 0;
    size_t extent = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&base, &extent};
    return !driver.cuPointerGetAttributes(LENGTH(names), names, values, (CUdeviceptr)address) &&
           (CUdeviceptr)address - base + size <= extent;
}

/* A stream that is being captured, or waits for one that is, must not be synchronised. */
static CUresult drain_unless_captured(CUstream stream)
{
    CUstreamCaptureStatus status;
    if (driver.cuStreamIsCapturing(stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE)
        return CUDA_SUCCESS;
    return driver.cuStreamSynchronize(stream);
}

/* Sets SYNC_MEMOPS for the whole context. Unlike the attribute of an allocation, the flag does not
 * wait for earlier copies, so this also synchronises the default streams. */
static int finish_all_copies(void)
{
    unsigned flags = 0;
    CUresult result = driver.cuCtxGetFlags(&flags);
    if (result || flags & CONTEXT_SYNC_MEMOPS)
        return (int)result;
    if (!driver.cuCtxSetFlags)
        return GPU_EARLY_COPIES;
    /* CU_CTX_MAP_HOST is always in force, and is not among the flags that may be set. */
    result = driver.cuCtxSetFlags((flags & ~(unsigned)CU_CTX_MAP_HOST) | CONTEXT_SYNC_MEMOPS);
    if (!result)
        result = drain_unless_captured(CU_STREAM_LEGACY);
    return (int)(result ? result : drain_unless_captured(CU_STREAM_PER_THREAD));
}

/* Sets SYNC_MEMOPS on the allocation if possible, and otherwise on the context. Memory from a pool
 * or from cuMemCreate may reject the attribute. */
int gpu_finish_copies(struct gpu *gpu, const void *address, uint64_t size)
{
    const unsigned on = 1;
    struct gpu_scope scope = gpu_enter(gpu);
    bool set =
        in_one_allocation(address, size) &&
        !driver.cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr)address);
    return gpu_leave(scope, set ? 0 : finish_all_copies());
}

int gpu_await_idle(struct gpu *gpu, uint64_t limit_ns)
{
    if (!driver.cuCtxRecordEvent)
        return GPU_MAYBE_BUSY;
    CUevent event;
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result = driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (result)
        return gpu_leave(scope, result);
    result = driver.cuCtxRecordEvent(gpu->context, event);
    uint64_t deadline = clock_ns() + limit_ns;
    if (!result) {
        while ((result = driver.cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
               clock_ns() < deadline)
            usleep(IDLE_POLL_US);
    }
    driver.cuEventDestroy(event);
    return gpu_leave(scope, result == CUDA_ERROR_NOT_READY ? GPU_BUSY : (int)result);
}
