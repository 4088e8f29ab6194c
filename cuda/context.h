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
    X(cuStreamGetId) X(cuEventQuery)                                                               \
    X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuIpcCloseMemHandle)
/* clang-format on */

#define DRIVER_MEMBER(name) __typeof__(name) *(name);
extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} driver;

struct gpu {
    struct gpu *next;
    CUcontext context;
    unsigned long long context_id; /* a reset keeps the handle, but not the id */
    CUdevice device;
    CUstream lanes[GPU_LANES];
    CUfunction kernels[GPU_KERNELS];
    bool loaded;
    _Atomic bool heap_exported; /* peers close it lazily, so it can never be given back */
    struct heap device_heap, pinned_heap;
};

/* Between these two, the context is current, and no capture on any thread forbids a call.
 * gpu_leave returns its `result`. */
CUstreamCaptureMode gpu_enter(struct gpu *gpu);
int gpu_leave(CUstreamCaptureMode mode, CUresult result);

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
int gpu_record(struct gpu *gpu, struct gpu_trail **trail, CUstream stream);
void gpu_outwait(struct gpu *gpu, struct gpu_trail *trail);

#endif
