/* SPDX-License-Identifier: BSD-3-Clause */
/* The CUDA driver, loaded at run time, and what partix keeps for each context. */
#ifndef PARTIX_CUDA_CONTEXT_H
#define PARTIX_CUDA_CONTEXT_H

#include "base/heap.h"
#include "gpu.h"

#include <cuda.h>

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit) X(cuGetErrorString) X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetUuid)            \
    X(cuDeviceGetAttribute) X(cuDeviceGetP2PAttribute) X(cuDevicePrimaryCtxRetain)                 \
    X(cuCtxGetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxGetDevice) X(cuCtxGetId)      \
    X(cuCtxGetStreamPriorityRange) X(cuThreadExchangeStreamCaptureMode) X(cuPointerGetAttributes)  \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostRegister) X(cuMemHostUnregister)                         \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuStreamWriteValue64) X(cuStreamCreateWithPriority)      \
    X(cuStreamSynchronize) X(cuStreamIsCapturing) X(cuStreamGetCaptureInfo)                        \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel)                                   \
    X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) X(cuEventDestroy)                      \
    X(cuUserObjectCreate) X(cuUserObjectRelease) X(cuGraphRetainUserObject)                        \
    X(cuDriverGetVersion) X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuCtxSetCurrent)                \
    X(cuGraphCreate) X(cuGraphAddKernelNode) X(cuGraphDestroy) X(cuStreamQuery)                    \
    X(cuStreamGetId) X(cuEventQuery) X(cuPointerSetAttribute) X(cuCtxGetFlags) \
    X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuIpcCloseMemHandle)
/* clang-format on */

#define DRIVER_MEMBER(name) __typeof__(name) *(name);
extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)

    /* NULL in drivers older than CUDA 12.1 and 12.5 respectively, whose headers lack them too. */
    CUresult (*cuCtxSetFlags)(unsigned flags);
    CUresult (*cuCtxRecordEvent)(CUcontext context, CUevent event);
} driver;

/* partix's own errors, negative so as not to clash with a CUresult. gpu_explain has their text. */
enum {
    GPU_BROKEN_DRIVER = -1,
    GPU_NO_KERNELS = -2,
    GPU_EARLY_COPIES = -3,
    GPU_NOT_EXPORTABLE = -4,
    GPU_BUSY = -5,
    GPU_MAYBE_BUSY = -6
};

struct gpu {
    struct gpu *next;
    CUcontext context;
    unsigned long long context_id; /* a device reset keeps the handle, but changes the id */
    CUdevice device;
    CUstream streams[GPU_STREAMS];
    CUfunction kernels[GPU_KERNELS];
    bool loaded;                /* the kernels are loaded */
    _Atomic bool heap_exported; /* peers unmap the device heap lazily, so it is never freed */
    struct heap device_heap, pinned_heap;
};

/* What gpu_leave must undo. */
struct gpu_scope {
    bool pushed, relaxed;
    CUstreamCaptureMode mode;
};

/* gpu_enter and gpu_select make the context current until gpu_leave. gpu_enter also relaxes the
 * thread's capture mode, so that no stream capture on any thread forbids a driver call. gpu_select
 * is for calls that a capture never forbids. gpu_leave returns its `result` argument. */
struct gpu_scope gpu_enter(struct gpu *gpu);
struct gpu_scope gpu_select(struct gpu *gpu);
int gpu_leave(struct gpu_scope scope, int result);

void gpu_push_context(struct gpu *gpu);
void gpu_pop_context(void);

/* Whether the library holds kernels that a GPU of this compute capability can run. */
bool gpu_runs_kernels(int major, int minor);

/* Most of these implement the members of struct gpu_calls, which gpu.h documents. */
const char *gpu_explain(int error);
struct gpu_survey gpu_survey(void);
int gpu_of_ordinal(int ordinal, struct gpu **gpu);
int gpu_of_pointer(const void *address, struct gpu **gpu);
int gpu_current(bool initialise, struct gpu **gpu);
bool gpu_alive(const struct gpu *gpu);
int gpu_load_kernels(struct gpu *gpu);
int gpu_pin(struct gpu *gpu, void *address, uint64_t size);
void gpu_unpin(struct gpu *gpu, void *address);
void gpu_trim(void);
int gpu_finish_copies(struct gpu *gpu, const void *address, uint64_t size);
int gpu_await_idle(struct gpu *gpu, uint64_t limit_ns);
int gpu_record(struct gpu *gpu, struct gpu_event_list **events, CUstream stream);
void gpu_wait_for_events(struct gpu *gpu, struct gpu_event_list *events);

#endif
