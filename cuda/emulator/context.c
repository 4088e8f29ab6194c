/* SPDX-License-Identifier: BSD-3-Clause */
/* The devices, their primary contexts, the module, and the rules for entering the driver. */
#include "emulator.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { STACK_DEPTH = 8, MAX_DEVICES = 256, SYNC_MEMOPS_FLAG = 0x80 };

static struct CUctx_st {
    atomic_bool created;
    atomic_uint flags;
} contexts[MAX_DEVICES];

static atomic_bool initialised;
static pthread_mutex_t driver_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode capture_mode;

void emulator_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA emulator: ", stderr);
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
    REQUIRE(strcmp(thread, "partix") != 0 && strcmp(thread, "partix-enqueue") != 0,
            "%s is called on the thread %s", name, thread);
}

static const char *devices(void)
{
    const char *letters = getenv("EMULATOR_GPUS");
    REQUIRE(!letters || strlen(letters) <= MAX_DEVICES, "too many devices");
    return letters ? letters : "a";
}

char context_identity(CUcontext context)
{
    return devices()[context - contexts];
}

static enum peering configured_peering(void)
{
    static const char *const names[] = {"none", "access", "atomics", "lossy"};
    const char *name = getenv("EMULATOR_PEERS");
    for (enum peering peering = PEERS_NONE; peering <= PEERS_LOSSY; peering++)
        if (!name || strcmp(name, names[peering]) == 0)
            return peering;
    emulator_abort("EMULATOR_PEERS=%s is not modelled", name);
}

enum peering context_peering(char identity)
{
    return identity == context_identity(context_current()) ? PEERS_ATOMICS
           : strchr(devices(), identity)                   ? configured_peering()
                                                           : PEERS_NONE;
}

bool context_finishes_copies(void)
{
    return context_current()->flags & SYNC_MEMOPS_FLAG;
}

/* Times ten. */
static int capability_of(CUdevice device)
{
    return devices()[device] == 'V' ? 70 : (int)strtol(GPU_ARCH, NULL, 10);
}

int emulator_contexts(void)
{
    int count = 0;
    for (int device = 0; device < MAX_DEVICES; device++)
        count += contexts[device].created;
    return count;
}

void context_bind(void)
{
    initialised = true;
    if (depth == 0)
        cuDevicePrimaryCtxRetain(&stack[depth++], 0);
}

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

void call_begin(const char *name, enum call_kind kind)
{
    refuse_progress_thread(name);
    REQUIRE(depth > 0, "%s is called with no current context", name);
    pthread_mutex_lock(&driver_lock);
    REQUIRE(kind == CALL_PLAIN || !streams_capturing() ||
                capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
            "%s invalidates a capture", name);
    if (kind == CALL_STALLING || (kind == CALL_ALLOCATING && !getenv("EMULATOR_QUICK_ALLOCATIONS")))
        streams_drain();
}

void call_end(void)
{
    pthread_mutex_unlock(&driver_lock);
}

CUresult cuInit(unsigned flags)
{
    initialised = true;
    return flags ? CUDA_ERROR_INVALID_VALUE : *devices() ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error ? "refused by the emulator" : "no error";
    return CUDA_SUCCESS;
}

static CUresult check_device(const char *name, CUdevice device)
{
    refuse_progress_thread(name);
    return !initialised                          ? CUDA_ERROR_NOT_INITIALIZED
           : (size_t)device >= strlen(devices()) ? CUDA_ERROR_INVALID_DEVICE
                                                 : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return check_device(__func__, ordinal);
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (int)strlen(devices());
    return check_device(__func__, 0);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    CUresult result = check_device(__func__, dev);
    if (!result)
        *uuid = (CUuuid){{devices()[dev]}};
    return result;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "a host emulator, not a GPU");
    return check_device(__func__, dev);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    *bytes = (size_t)1 << 30;
    return check_device(__func__, dev);
}

static int attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
        return 1;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return MULTIPROCESSORS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return capability_of(device) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return capability_of(device) % 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
        return devices()[device] == '-' ? CU_COMPUTEMODE_PROHIBITED : CU_COMPUTEMODE_DEFAULT;
    default:
        emulator_abort("device attribute %d is not modelled", attribute);
    }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    CUresult result = check_device(__func__, dev);
    if (!result)
        *pi = attribute_of(dev, attrib);
    return result;
}

/* It takes two different devices. */
CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attrib, CUdevice srcDevice,
                                 CUdevice dstDevice)
{
    bool atomics = attrib == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    REQUIRE(atomics || attrib == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED,
            "peer attribute %d is not modelled", attrib);
    if (srcDevice == dstDevice || check_device(__func__, srcDevice) ||
        check_device(__func__, dstDevice))
        return CUDA_ERROR_INVALID_DEVICE;
    *value = configured_peering() >= (atomics ? PEERS_ATOMICS : PEERS_ACCESS);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    CUresult result = check_device(__func__, dev);
    if (!result) {
        *pctx = &contexts[dev];
        contexts[dev].created = true;
    }
    return result;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    depth -= depth > 0;
    return cuCtxPushCurrent(ctx);
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = context_current();
    return check_device(__func__, 0);
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    REQUIRE(ctx && ctx->created && depth < STACK_DEPTH, "a bad or unbalanced push");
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
    *device = depth ? (CUdevice)(context_current() - contexts) : 0;
    return depth ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    *ctxId = (unsigned long long)(ctx - contexts) + 1;
    return check_device(__func__, 0);
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    REQUIRE(depth > 0, "%s is called with no current context", __func__);
    *flags = context_current()->flags | CU_CTX_MAP_HOST;
    return CUDA_SUCCESS;
}

/* It takes only what the manual lists for it, and does not wait for copies that are pending. */
CUresult cuCtxSetFlags(unsigned flags)
{
    REQUIRE(depth > 0, "%s is called with no current context", __func__);
    if (flags & CU_CTX_MAP_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    context_current()->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    call_begin(__func__, CALL_STALLING);
    REQUIRE(!streams_capturing(), "%s invalidates a capture", __func__);
    call_end();
    return CUDA_SUCCESS;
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
        *(CUcontext *)value = kind == REGION_POOL ? NULL : region->context;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value =
            kind == REGION_PAGEABLE ? CU_DEVICE_INVALID : (int)(region->context - contexts);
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
        emulator_abort("pointer attribute %d is not modelled", attribute);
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
    if (context_identity(context_current()) == 'V')
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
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

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    const CUDA_KERNEL_NODE_PARAMS *node = nodeParams;
    REQUIRE(!node->sharedMemBytes && !node->extra, "this kind of node is not modelled");
    graph_add_launch(hGraph, dependencies, numDependencies,
                     &(struct launch){node->func->run,
                                      node->kernelParams[0],
                                      node->func->size,
                                      {node->gridDimX, node->gridDimY, node->gridDimZ},
                                      {node->blockDimX, node->blockDimY, node->blockDimZ}},
                     phGraphNode);
    return CUDA_SUCCESS;
}

static _Thread_local struct launch last_carry;
static _Thread_local uint64_t carry_arguments[8];

void emulator_copy_late(CUstream stream)
{
    REQUIRE(last_carry.run, "this thread has launched no carry kernel");
    stream_launch(stream, &last_carry);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    REQUIRE(!sharedMemBytes && !extra, "this kind of launch is not modelled");
    struct launch launch = {f->run,
                            kernelParams[0],
                            f->size,
                            {gridDimX, gridDimY, gridDimZ},
                            {blockDimX, blockDimY, blockDimZ}};
    if (strcmp(f->name, "partix_copy_kernel") == 0) {
        REQUIRE(f->size <= sizeof carry_arguments, "the carry kernel's argument has grown");
        last_carry = launch;
        last_carry.arguments = memcpy(carry_arguments, launch.arguments, f->size);
    }
    stream_launch(hStream, &launch);
    return CUDA_SUCCESS;
}
