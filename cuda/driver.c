/* SPDX-License-Identifier: BSD-3-Clause */
/* Implements the table in gpu.h with the CUDA driver API. */
#include "base/util.h"
#include "context.h"
#include "kernels.h"

#include <string.h>

/* The graph that this thread is building: a chain of kernels. begin_graph returns the address of
 * this struct as a pseudo-stream. */
static _Thread_local struct {
    CUgraph graph;
    CUgraphNode last;
} graph_builder;

static bool is_graph_builder(CUstream stream)
{
    return stream == (CUstream)&graph_builder;
}

static void make_current(struct gpu *gpu)
{
    driver.cuCtxSetCurrent(gpu->context);
}

static void *allocate(struct gpu *gpu, uint64_t size)
{
    return heap_alloc(&gpu->device_heap, size);
}

static void *allocate_pinned(struct gpu *gpu, uint64_t size)
{
    return heap_alloc(&gpu->pinned_heap, size);
}

static void release(struct gpu *gpu, void *block)
{
    heap_free(&gpu->device_heap, block);
}

static void release_pinned(struct gpu *gpu, void *block)
{
    heap_free(&gpu->pinned_heap, block);
}

static int upload(struct gpu *gpu, void *to, const void *from, uint64_t size)
{
    CUstream stream = gpu->streams[GPU_STREAM_IN];
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result = driver.cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream);
    return gpu_leave(scope, result ? result : driver.cuStreamSynchronize(stream));
}

static int copy(struct gpu *gpu, enum gpu_stream stream, const struct gpu_rows *rows)
{
    CUDA_MEMCPY2D plane = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = (CUdeviceptr)rows->from,
                           .srcPitch = rows->from_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = (CUdeviceptr)rows->to,
                           .dstPitch = rows->to_pitch,
                           .WidthInBytes = rows->width,
                           .Height = rows->rows};
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, rows->rows > 1
                                ? driver.cuMemcpy2DAsync(&plane, gpu->streams[stream])
                                : driver.cuMemcpyAsync(plane.dstDevice, plane.srcDevice,
                                                       rows->width, gpu->streams[stream]));
}

/* With the default flags, CUDA fences the write behind the stream's earlier work. */
static int write_word(struct gpu *gpu, enum gpu_stream stream, uint64_t *word, uint64_t value)
{
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, driver.cuStreamWriteValue64(gpu->streams[stream], (CUdeviceptr)word,
                                                        value, CU_STREAM_WRITE_VALUE_DEFAULT));
}

static int drain(struct gpu *gpu, enum gpu_stream stream)
{
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, driver.cuStreamSynchronize(gpu->streams[stream]));
}

static int fault(struct gpu *gpu)
{
    if (!gpu_alive(gpu))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result = driver.cuStreamQuery(gpu->streams[GPU_STREAM_IN]);
    return gpu_leave(scope, result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result);
}

static int begin_graph(struct gpu *gpu, CUstream *stream)
{
    *stream = (CUstream)&graph_builder;
    graph_builder.last = NULL;
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, driver.cuGraphCreate(&graph_builder.graph, 0));
}

static void end_graph(struct gpu *gpu, CUgraph *graph)
{
    if (graph) {
        *graph = graph_builder.graph;
    } else {
        struct gpu_scope scope = gpu_enter(gpu);
        gpu_leave(scope, driver.cuGraphDestroy(graph_builder.graph));
    }
}

static CUresult add_node(CUfunction function, const unsigned blocks[2], void *argument)
{
    CUDA_KERNEL_NODE_PARAMS node = {.func = function,
                                    .gridDimX = blocks[0],
                                    .gridDimY = blocks[1],
                                    .gridDimZ = 1,
                                    .blockDimX = KERNEL_THREADS,
                                    .blockDimY = 1,
                                    .blockDimZ = 1,
                                    .kernelParams = &argument};
    CUgraphNode before = graph_builder.last;
    return driver.cuGraphAddKernelNode(&graph_builder.last, graph_builder.graph,
                                       before ? &before : NULL, before != NULL, &node);
}

static CUstream stream_of(struct gpu *gpu, enum gpu_stream stream)
{
    return gpu->streams[stream];
}

static int launch(struct gpu *gpu, enum gpu_kernel kernel, CUstream stream,
                  const unsigned blocks[2], void *argument)
{
    struct gpu_scope scope = gpu_select(gpu);
    if (is_graph_builder(stream))
        return gpu_leave(scope, add_node(gpu->kernels[kernel], blocks, argument));
    return gpu_leave(scope,
                     driver.cuLaunchKernel(gpu->kernels[kernel], blocks[0], blocks[1], 1,
                                           KERNEL_THREADS, 1, 1, 0, stream, &argument, NULL));
}

static int ignore_captures(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    return (int)mode;
}

static void restore_captures(int mode)
{
    driver.cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){(CUstreamCaptureMode)mode});
}

static int capturing(struct gpu *gpu, CUstream stream, bool *answer)
{
    *answer = is_graph_builder(stream);
    if (*answer)
        return 0;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    struct gpu_scope scope = gpu_select(gpu);
    int error = gpu_leave(scope, driver.cuStreamIsCapturing(stream, &status));
    *answer = status != CU_STREAM_CAPTURE_STATUS_NONE;
    return error;
}

static CUresult captured_graph(CUstream stream, CUgraph *graph)
{
    CUstreamCaptureStatus status;
#if CUDA_VERSION >= 13000
    return driver.cuStreamGetCaptureInfo(stream, &status, NULL, graph, NULL, NULL, NULL);
#else
    return driver.cuStreamGetCaptureInfo(stream, &status, NULL, graph, NULL, NULL);
#endif
}

static int tie_to_graph(struct gpu *gpu, CUstream stream, void (*gone)(void *), void *context)
{
    CUgraph graph = is_graph_builder(stream) ? graph_builder.graph : NULL;
    CUuserObject object;
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result =
        driver.cuUserObjectCreate(&object, context, gone, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result) {
        gone(context);
        return gpu_leave(scope, result);
    }
    if (!graph)
        result = captured_graph(stream, &graph);
    if (!result)
        result = driver.cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (result)
        driver.cuUserObjectRelease(object, 1);
    return gpu_leave(scope, result);
}

static struct gpu_identity identity_of(CUdevice device)
{
    CUuuid uuid = {{0}};
    struct gpu_identity identity;
    driver.cuDeviceGetUuid(&uuid, device);
    memcpy(identity.uuid, uuid.bytes, sizeof identity.uuid);
    return identity;
}

static struct gpu_identity identity(struct gpu *gpu)
{
    return identity_of(gpu->device);
}

static int describe(int ordinal, struct gpu_info *info)
{
    int mode = 0, same_addresses = 0;
    const struct {
        CUdevice_attribute name;
        int *value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &info->major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &info->minor},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &mode},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, &same_addresses}};
    CUdevice device;
    size_t bytes = 0;
    CUresult result = driver.cuDeviceGet(&device, ordinal);
    for (size_t i = 0; i < LENGTH(attributes) && !result; i++)
        result = driver.cuDeviceGetAttribute(attributes[i].value, attributes[i].name, device);
    if (!result)
        result = driver.cuDeviceGetName(info->name, sizeof info->name, device);
    if (!result)
        result = driver.cuDeviceTotalMem(&bytes, device);
    if (result)
        return (int)result;
    info->identity = identity_of(device);
    info->bytes = bytes;
    info->unusable = mode == CU_COMPUTEMODE_PROHIBITED ? "its compute mode is prohibited"
                     : !same_addresses ? "it cannot use the host's addresses of pinned memory"
                     : !gpu_runs_kernels(info->major, info->minor) ? gpu_explain(GPU_NO_KERNELS)
                                                                   : NULL;
    return 0;
}

static bool peers_have(CUdevice_P2PAttribute attribute, CUdevice ours, CUdevice theirs)
{
    int value = 0;
    return driver.cuDeviceGetP2PAttribute(&value, attribute, ours, theirs) == CUDA_SUCCESS && value;
}

static const char *unreachable(struct gpu *gpu, const struct gpu_identity *wanted)
{
    int count = 0;
    driver.cuDeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device;
        driver.cuDeviceGet(&device, ordinal);
        struct gpu_identity found = identity_of(device);
        if (memcmp(&found, wanted, sizeof found) != 0)
            continue;
        if (device == gpu->device)
            return NULL;
        if (!peers_have(CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, gpu->device, device))
            return "the two GPUs have no peer access";
        if (!peers_have(CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, gpu->device, device))
            return "the link between the two GPUs has no native atomics";
        return NULL;
    }
    return "the peer's GPU is not visible; see CUDA_VISIBLE_DEVICES";
}

static int export_memory(struct gpu *gpu, const void *address, uint64_t size,
                         struct gpu_export *place)
{
    unsigned capable = 0;
    CUdeviceptr base = 0;
    size_t extent = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&capable, &base, &extent};
    CUipcMemHandle handle = {{0}};
    struct slab slab;
    if (heap_find(&gpu->device_heap, address, &slab))
        gpu->heap_exported = true;
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result =
        driver.cuPointerGetAttributes(LENGTH(names), names, values, (CUdeviceptr)address);
    place->offset = (CUdeviceptr)address - base;
    if (!result && (!capable || place->offset + size > extent))
        return gpu_leave(scope, GPU_NOT_EXPORTABLE);
    if (!result)
        result = driver.cuIpcGetMemHandle(&handle, base);
    memcpy(place->handle, handle.reserved, sizeof place->handle);
    return gpu_leave(scope, result);
}

/* The driver counts the references to a handle that is opened more than once. */
static int import_memory(struct gpu *gpu, const struct gpu_export *place, char **base)
{
    CUipcMemHandle handle;
    CUdeviceptr opened = 0;
    memcpy(handle.reserved, place->handle, sizeof handle.reserved);
    struct gpu_scope scope = gpu_enter(gpu);
    int error = gpu_leave(
        scope, driver.cuIpcOpenMemHandle(&opened, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *base = error ? NULL : (char *)opened;
    return error;
}

static void close_import(struct gpu *gpu, char *base)
{
    if (!gpu_alive(gpu))
        return;
    struct gpu_scope scope = gpu_enter(gpu);
    gpu_leave(scope, driver.cuIpcCloseMemHandle((CUdeviceptr)base));
}

const struct gpu_calls gpu_calls = {
    .survey = gpu_survey,
    .describe = describe,
    .of_ordinal = gpu_of_ordinal,
    .make_current = make_current,
    .of_pointer = gpu_of_pointer,
    .current = gpu_current,
    .push_context = gpu_push_context,
    .pop_context = gpu_pop_context,
    .finish_copies = gpu_finish_copies,
    .explain = gpu_explain,
    .load_kernels = gpu_load_kernels,
    .allocate = allocate,
    .allocate_pinned = allocate_pinned,
    .release = release,
    .release_pinned = release_pinned,
    .trim = gpu_trim,
    .upload = upload,
    .copy = copy,
    .write = write_word,
    .drain = drain,
    .await_idle = gpu_await_idle,
    .fault = fault,
    .stream = stream_of,
    .launch = launch,
    .ignore_captures = ignore_captures,
    .restore_captures = restore_captures,
    .capturing = capturing,
    .tie_to_graph = tie_to_graph,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .record = gpu_record,
    .wait_for_events = gpu_wait_for_events,
    .identity = identity,
    .unreachable = unreachable,
    .export_memory = export_memory,
    .import_memory = import_memory,
    .close_import = close_import,
    .pin = gpu_pin,
    .unpin = gpu_unpin,
};
