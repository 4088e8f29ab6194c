/* SPDX-License-Identifier: BSD-3-Clause */
/* The runtime calls that the tests and examples make, on the emulator's driver. */
#include "emulator.h"

/* The two APIs number their errors alike. */
#define ON_DRIVER(call) (context_bind(), (cudaError_t)(call))

enum { MAX_KERNELS = 128 };

void emulator_load(const void *kernel)
{
    static const void *loaded[MAX_KERNELS];
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    context_bind();
    call_begin("a launch", CALL_PLAIN);
    int slot = 0;
    while (loaded[slot] && loaded[slot] != kernel)
        REQUIRE(++slot < MAX_KERNELS, "too many kernels");
    if (!loaded[slot]) {
        loaded[slot] = kernel;
        cuThreadExchangeStreamCaptureMode(&mode);
        call_begin("loading a kernel", CALL_STALLING);
        call_end();
        cuThreadExchangeStreamCaptureMode(&mode);
    }
    call_end();
}

void emulator_launch(const void *kernel, const struct launch *launch, cudaStream_t stream)
{
    emulator_load(kernel);
    stream_launch(stream, launch);
}

/* A bad launch aborts. */
cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    const char *text;
    cuGetErrorString((CUresult)error, &text);
    return text;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    cuInit(0);
    return (cudaError_t)cuDeviceGetCount(count);
}

cudaError_t cudaSetDevice(int device)
{
    CUcontext context;
    cuInit(0);
    CUresult result = cuDevicePrimaryCtxRetain(&context, device);
    return (cudaError_t)(result ? result : cuCtxSetCurrent(context));
}

cudaError_t cudaGetDevice(int *device)
{
    return ON_DRIVER(cuCtxGetDevice(device));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    return ON_DRIVER(cuDeviceGetAttribute(value, (CUdevice_attribute)attr, device));
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attr, int srcDevice,
                                      int dstDevice)
{
    return (cudaError_t)cuDeviceGetP2PAttribute(value, (CUdevice_P2PAttribute)attr, srcDevice,
                                                dstDevice);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    *prop = (struct cudaDeviceProp){.name = "a host emulator, not a GPU"};
    return cudaDeviceGetAttribute(&prop->multiProcessorCount, cudaDevAttrMultiProcessorCount,
                                  device);
}

static cudaError_t allocate(void **address, size_t size, enum region_kind kind)
{
    context_bind();
    call_begin("an allocation", kind == REGION_POOL ? CALL_PLAIN : CALL_STALLING);
    *address = size ? region_allocate(kind, size) : NULL;
    call_end();
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(devPtr, size, REGION_DEVICE);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    (void)hStream;
    return allocate(devPtr, size, REGION_POOL);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(devPtr, size, REGION_MANAGED);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate(ptr, size, REGION_PINNED);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(pHost, size, REGION_PINNED);
}

cudaError_t cudaFree(void *devPtr)
{
    return region_at(devPtr).kind == REGION_PINNED ? cudaErrorInvalidValue
                                                   : ON_DRIVER(cuMemFree((CUdeviceptr)devPtr));
}

cudaError_t cudaFreeHost(void *ptr)
{
    return ptr && region_at(ptr).kind != REGION_PINNED ? cudaErrorInvalidValue
                                                       : ON_DRIVER(cuMemFree((CUdeviceptr)ptr));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    (void)kind;
    return ON_DRIVER(cuMemcpyAsync((CUdeviceptr)dst, (CUdeviceptr)src, count, stream));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    (void)kind;
    return ON_DRIVER(copies_memcpy(dst, src, count));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return ON_DRIVER(copies_memset(devPtr, (unsigned char)value, count));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return ON_DRIVER(cuCtxSynchronize());
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return ON_DRIVER(cuMemsetD8Async((CUdeviceptr)devPtr, (unsigned char)value, count, stream));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return ON_DRIVER(cuStreamCreateWithPriority(pStream, flags, 0));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return ON_DRIVER(cuStreamSynchronize(stream));
}

/* Its thread stays, asleep. */
cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return ON_DRIVER(cuEventCreate(event, flags));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return ON_DRIVER(cuEventRecord(event, stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return ON_DRIVER(cuEventSynchronize(event));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return ON_DRIVER(cuEventDestroy(event));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return ON_DRIVER(cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    return ON_DRIVER(cuStreamEndCapture(stream, pGraph));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return (cudaError_t)cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return ON_DRIVER(cuGraphInstantiateWithFlags(pGraphExec, graph, flags));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(pGraphExec, graph, flags);
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags)
{
    return ON_DRIVER(cuGraphCreate(pGraph, flags));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph)
{
    return ON_DRIVER(
        cuGraphAddChildGraphNode(pGraphNode, graph, pDependencies, numDependencies, childGraph));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    return ON_DRIVER(cuGraphLaunch(graphExec, stream));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return ON_DRIVER(cuGraphDestroy(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return cudaGraphDestroy((cudaGraph_t)graphExec);
}
