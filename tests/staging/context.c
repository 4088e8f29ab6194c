/* SPDX-License-Identifier: BSD-3-Clause */
/* One device, its primary context, its module, and the rules for entering the driver. */
#include "standin.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { STACK_DEPTH = 8 };

static struct CUctx_st {
    unsigned long long id;
} context = {1};
struct CUctx_st *const primary_context = &context;

static atomic_bool initialised;
static pthread_mutex_t driver_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode capture_mode;

void standin_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

static void refuse_progress_thread(const char *name)
{
    static _Thread_local char thread[16];
    if (!*thread)
        prctl(PR_GET_NAME, thread);
    REQUIRE(strcmp(thread, "partix") != 0, "%s is called on the progress thread", name);
}

void context_bind(void)
{
    initialised = true;
    if (depth == 0)
        stack[depth++] = primary_context;
}

void call_begin(const char *name, enum call_kind kind)
{
    refuse_progress_thread(name);
    REQUIRE(depth > 0, "%s is called with no current context", name);
    pthread_mutex_lock(&driver_lock);
    if (kind == CALL_STALLING) {
        REQUIRE(!streams_capturing() || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
                "%s invalidates a capture", name);
        streams_drain();
    }
}

void call_end(void)
{
    pthread_mutex_unlock(&driver_lock);
}

CUresult cuInit(unsigned flags)
{
    initialised = true;
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error ? "refused by the stand-in" : "no error";
    return CUDA_SUCCESS;
}

static CUresult check_device(const char *name, CUdevice device)
{
    refuse_progress_thread(name);
    return !initialised  ? CUDA_ERROR_NOT_INITIALIZED
           : device != 0 ? CUDA_ERROR_INVALID_DEVICE
                         : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return check_device(__func__, ordinal);
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return check_device(__func__, 0);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    *uuid = (CUuuid){"stand-in"};
    return check_device(__func__, dev);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    REQUIRE(attrib == CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM ||
                attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            "device attribute %d is not modelled", attrib);
    *pi = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? MULTIPROCESSORS : 1;
    return check_device(__func__, dev);
}

/* It takes two different devices. */
CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attrib, CUdevice srcDevice,
                                 CUdevice dstDevice)
{
    (void)attrib, (void)srcDevice, (void)dstDevice;
    *value = 0;
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = primary_context;
    return check_device(__func__, dev);
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = depth ? stack[depth - 1] : NULL;
    return check_device(__func__, 0);
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    REQUIRE(ctx == primary_context && depth < STACK_DEPTH, "a bad or unbalanced push");
    stack[depth++] = ctx;
    return check_device(__func__, 0);
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    REQUIRE(depth > 0, "no context to pop");
    *pctx = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return depth ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    *ctxId = ctx->id;
    return check_device(__func__, 0);
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = *greatestPriority = 0;
    return depth ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

static void answer(CUpointer_attribute attribute, const struct region *region, void *value)
{
    enum region_kind kind = region->kind;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = kind == REGION_PAGEABLE ? 0
                             : kind == REGION_PINNED ? CU_MEMORYTYPE_HOST
                                                     : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = kind == REGION_MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value =
            kind == REGION_PAGEABLE || kind == REGION_POOL ? NULL : primary_context;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = kind == REGION_PAGEABLE ? CU_DEVICE_INVALID : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(unsigned *)value = kind == REGION_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = (CUdeviceptr)region->base;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = region->size;
        break;
    default:
        standin_abort("pointer attribute %d is not modelled", attribute);
    }
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    CUresult result = check_device(__func__, 0);
    struct region region = region_at((void *)ptr);
    for (unsigned i = 0; i < numAttributes && !result; i++)
        answer(attributes[i], &region, data[i]);
    return result;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    const uint32_t fat_binary = 0xba55ed50;
    call_begin(__func__, CALL_STALLING);
    *module = (CUmodule)image;
    call_end();
    return memcmp(image, &fat_binary, sizeof fat_binary) == 0 ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    call_begin(__func__, CALL_STALLING);
    *hfunc = hmod ? module_function(name) : NULL;
    call_end();
    return *hfunc ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    REQUIRE(!sharedMemBytes && !extra, "this kind of launch is not modelled");
    stream_launch(hStream, &(struct launch){f->run,
                                            kernelParams[0],
                                            f->size,
                                            {gridDimX, gridDimY, gridDimZ},
                                            {blockDimX, blockDimY, blockDimZ}});
    return CUDA_SUCCESS;
}
