/* SPDX-License-Identifier: BSD-3-Clause */
/* Loads the CUDA driver at run time, and keeps the streams, heaps and kernels of each context. */
#include "context.h"

#include "base/shm.h"
#include "base/util.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Freeing memory synchronises the device, so each heap keeps this much for later requests. */
#define IDLE_LIMIT (256 * MIB)

extern const unsigned long long partix_kernels[]; /* the fat binary of kernels.cu */

struct driver driver;
static bool driver_loaded;
static char driver_fault[160]; /* why the driver is unusable, or empty */
static struct gpu *gpus;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The context that gpu_push_context has made current on this thread. */
static _Thread_local struct {
    struct gpu *gpu;
    struct gpu_scope scope;
} held;

/* cuda.h defines many names as macros for versioned symbols. SYMBOL gets the expanded name. */
#define SYMBOL(name) #name
#define RESOLVE(name) *(void **)&driver.name = resolve(library, SYMBOL(name));

static void *resolve(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function && !*driver_fault)
        (void)snprintf(driver_fault, sizeof driver_fault,
                       "the CUDA driver is too old or broken: it lacks %s", name);
    return function;
}

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        (void)snprintf(driver_fault, sizeof driver_fault, "no CUDA driver loads: %s", dlerror());
        return;
    }
    DRIVER_FUNCTIONS(RESOLVE)
    *(void **)&driver.cuCtxSetFlags = dlsym(library, "cuCtxSetFlags");
    *(void **)&driver.cuCtxRecordEvent = dlsym(library, "cuCtxRecordEvent");
    driver_loaded = !*driver_fault;
}

static bool have_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return driver_loaded;
}

extern const char gpu_no_kernels_text[]; /* in built_for.c.in */

const char *gpu_explain(int error)
{
    const char *text = NULL;
    switch (error) {
    case CUDA_ERROR_STUB_LIBRARY: /* the stub has no error strings */
        return "the CUDA driver is the toolkit's stub";
    case GPU_BROKEN_DRIVER:
        return driver_fault;
    case GPU_NO_KERNELS:
        return gpu_no_kernels_text;
    case GPU_EARLY_COPIES:
        return "this kind of memory needs a driver for CUDA 12.1 or later";
    case GPU_NOT_EXPORTABLE:
        return "it is not within one allocation by cudaMalloc";
    case GPU_BUSY:
        return "kernels are running";
    case GPU_MAYBE_BUSY:
        return "a driver older than CUDA 12.5 cannot tell whether kernels are running";
    default:
        driver.cuGetErrorString((CUresult)error, &text);
        return text ? text : "unknown error";
    }
}

/* Machine code also runs on later GPUs of the same major version. The last entry of gpu_built_for
 * is also embedded as PTX, which the driver can compile for any later GPU. */
bool gpu_runs_kernels(int major, int minor)
{
    for (const char *entry = gpu_built_for;; entry = strchr(entry, ',') + 1) {
        long built = strtol(entry, NULL, 10);
        bool late_enough = major * 10 + minor >= built;
        if (!strchr(entry, ','))
            return late_enough;
        if (late_enough && major == built / 10)
            return true;
    }
}

struct gpu_survey gpu_survey(void)
{
    struct gpu_survey survey = {.why_none = driver_fault};
    if (!have_driver())
        return survey;
    int version = 0, count = 0;
    if (driver.cuDriverGetVersion(&version) == CUDA_SUCCESS)
        survey.driver_version = version;
    CUresult result = driver.cuInit(0);
    if (!result)
        result = driver.cuDeviceGetCount(&count);
    if (!result && count == 0)
        result = CUDA_ERROR_NO_DEVICE;
    survey.count = result ? 0 : count;
    survey.why_none = result ? gpu_explain((int)result) : NULL;
    return survey;
}

struct gpu_scope gpu_select(struct gpu *gpu)
{
    CUcontext current = NULL;
    if (held.gpu)
        current = held.gpu->context;
    else
        driver.cuCtxGetCurrent(&current);
    if (current == gpu->context)
        return (struct gpu_scope){0};
    return (struct gpu_scope){.pushed = driver.cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS};
}

struct gpu_scope gpu_enter(struct gpu *gpu)
{
    struct gpu_scope scope = gpu_select(gpu);
    scope.relaxed = true;
    scope.mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&scope.mode);
    return scope;
}

int gpu_leave(struct gpu_scope scope, int result)
{
    CUcontext popped;
    if (scope.relaxed)
        driver.cuThreadExchangeStreamCaptureMode(&scope.mode);
    if (scope.pushed)
        driver.cuCtxPopCurrent(&popped);
    return result;
}

void gpu_push_context(struct gpu *gpu)
{
    held.scope = gpu_select(gpu);
    held.gpu = gpu;
}

void gpu_pop_context(void)
{
    held.gpu = NULL;
    gpu_leave(held.scope, 0);
}

int gpu_pin(struct gpu *gpu, void *address, uint64_t size)
{
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, driver.cuMemHostRegister(address, size, CU_MEMHOSTREGISTER_DEVICEMAP));
}

void gpu_unpin(struct gpu *gpu, void *address)
{
    if (!gpu_alive(gpu))
        return;
    struct gpu_scope scope = gpu_enter(gpu);
    gpu_leave(scope, driver.cuMemHostUnregister(address));
}

static bool map_pinned(struct heap *heap, struct slab *slab)
{
    slab->base = shm_alloc(slab->size);
    if (slab->base &&
        gpu_pin(CONTAINER_OF(heap, struct gpu, pinned_heap), slab->base, slab->size) == 0)
        return true;
    shm_free(slab->base);
    return false;
}

static void unmap_pinned(struct heap *heap, const struct slab *slab)
{
    gpu_unpin(CONTAINER_OF(heap, struct gpu, pinned_heap), slab->base);
    shm_free(slab->base);
}

static bool map_device(struct heap *heap, struct slab *slab)
{
    CUdeviceptr base = 0;
    struct gpu_scope scope = gpu_enter(CONTAINER_OF(heap, struct gpu, device_heap));
    int error = gpu_leave(scope, driver.cuMemAlloc(&base, slab->size));
    slab->base = (char *)base;
    return error == 0;
}

static void unmap_device(struct heap *heap, const struct slab *slab)
{
    struct gpu_scope scope = gpu_enter(CONTAINER_OF(heap, struct gpu, device_heap));
    gpu_leave(scope, driver.cuMemFree((CUdeviceptr)slab->base));
}

bool gpu_alive(const struct gpu *gpu)
{
    unsigned long long id;
    return driver.cuCtxGetId(gpu->context, &id) == CUDA_SUCCESS && id == gpu->context_id;
}

void gpu_trim(void)
{
    pthread_mutex_lock(&mutex);
    for (struct gpu *gpu = gpus; gpu; gpu = gpu->next) {
        if (gpu_alive(gpu)) {
            heap_trim(&gpu->pinned_heap, IDLE_LIMIT);
            if (!gpu->heap_exported)
                heap_trim(&gpu->device_heap, IDLE_LIMIT);
        }
    }
    pthread_mutex_unlock(&mutex);
}

static int set_up(struct gpu *gpu)
{
    int lowest, highest = 0, same_addresses = 0;
    struct gpu_scope scope = gpu_enter(gpu);
    CUresult result = driver.cuCtxGetDevice(&gpu->device);
    if (!result)
        result = driver.cuDeviceGetAttribute(
            &same_addresses, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
            gpu->device);
    if (!result)
        result = same_addresses ? driver.cuCtxGetStreamPriorityRange(&lowest, &highest)
                                : CUDA_ERROR_NOT_SUPPORTED;
    for (int stream = 0; stream < GPU_STREAMS && !result; stream++)
        result = driver.cuStreamCreateWithPriority(&gpu->streams[stream], CU_STREAM_NON_BLOCKING,
                                                   highest);
    return gpu_leave(scope, result);
}

/* Finds or creates the record of a context. Records and their streams are never freed, because the
 * program may destroy the context first. */
static int gpu_of_context(CUcontext context, struct gpu **found)
{
    unsigned long long id = 0;
    int error = (int)driver.cuCtxGetId(context, &id);
    pthread_mutex_lock(&mutex);
    struct gpu *gpu = gpus;
    while (gpu && gpu->context_id != id)
        gpu = gpu->next;
    if (!gpu && !error) {
        gpu = malloc(sizeof *gpu);
        if (gpu)
            *gpu = (struct gpu){
                .next = gpus,
                .context = context,
                .context_id = id,
                .device_heap = {map_device, unmap_device, .mutex = PTHREAD_MUTEX_INITIALIZER},
                .pinned_heap = {map_pinned, unmap_pinned, .mutex = PTHREAD_MUTEX_INITIALIZER}};
        error = gpu ? set_up(gpu) : CUDA_ERROR_OUT_OF_MEMORY;
        if (error)
            free(gpu);
        else
            gpus = gpu;
    }
    pthread_mutex_unlock(&mutex);
    *found = error ? NULL : gpu;
    return error;
}

int gpu_of_ordinal(int ordinal, struct gpu **gpu)
{
    CUdevice device;
    CUcontext context = NULL;
    CUresult result = driver.cuDeviceGet(&device, ordinal);
    if (!result)
        result = driver.cuDevicePrimaryCtxRetain(&context, device);
    return result ? (int)result : gpu_of_context(context, gpu);
}

int gpu_of_pointer(const void *address, struct gpu **gpu)
{
    *gpu = NULL;
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    CUcontext context = NULL;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &managed, &context, &ordinal};
    /* The query fails in a process that has not initialised CUDA, which has no device memory. */
    bool complete_driver = have_driver();
    if (!driver.cuPointerGetAttributes ||
        driver.cuPointerGetAttributes(LENGTH(names), names, values, (CUdeviceptr)address) ||
        (type != CU_MEMORYTYPE_DEVICE && !managed))
        return 0;
    if (!complete_driver)
        return GPU_BROKEN_DRIVER;
    /* Memory from a pool or from cuMemCreate belongs to no context. */
    return context ? gpu_of_context(context, gpu) : gpu_of_ordinal(ordinal, gpu);
}

int gpu_current(bool initialise, struct gpu **gpu)
{
    *gpu = NULL;
    CUcontext context = NULL;
    if (!have_driver() || (initialise && driver.cuInit(0)) || driver.cuCtxGetCurrent(&context))
        return 0;
    if (context)
        return gpu_of_context(context, gpu);
    return initialise ? gpu_of_ordinal(0, gpu) : 0;
}

/* cuModuleGetFunction loads the function, so no later launch waits for lazy loading. */
int gpu_load_kernels(struct gpu *gpu)
{
    static const char *const names[GPU_KERNELS] = {
        [GPU_START] = "partix_start_kernel", [GPU_FINISH] = "partix_finish_kernel",
        [GPU_MARK] = "partix_mark_kernel",   [GPU_CLAIM] = "partix_claim_kernel",
        [GPU_COPY] = "partix_copy_kernel",   [GPU_CATCH_UP] = "partix_catch_up_kernel",
        [GPU_WORK] = "partix_work_kernel",   [GPU_MOVE] = "partix_move_kernel",
        [GPU_PROBE] = "partix_probe_kernel"};
    int error = 0;
    pthread_mutex_lock(&mutex);
    if (!gpu->loaded) {
        CUmodule module;
        struct gpu_scope scope = gpu_enter(gpu);
        CUresult result = driver.cuModuleLoadData(&module, partix_kernels);
        for (int kernel = 0; kernel < GPU_KERNELS && !result; kernel++)
            result = driver.cuModuleGetFunction(&gpu->kernels[kernel], module, names[kernel]);
        error =
            gpu_leave(scope, result == CUDA_ERROR_NO_BINARY_FOR_GPU ? GPU_NO_KERNELS : (int)result);
        gpu->loaded = !error;
    }
    pthread_mutex_unlock(&mutex);
    return error;
}
