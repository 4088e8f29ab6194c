/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The table of all CUDA operations that partix uses. Calls work on any thread, and return 0 or an
 * error code that `explain` turns into text.
 *
 * Any call may block behind a running kernel, so none is made under the engine's lock or on the
 * progress thread. The exceptions are `release` and `release_pinned`, which do not call the driver.
 */
#ifndef PARTIX_CUDA_GPU_H
#define PARTIX_CUDA_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gpu;            /* one CUDA context */
struct gpu_event_list; /* events recorded in streams; NULL is an empty list */
struct CUstream_st;
struct CUgraph_st;

/* partix's internal streams, which never wait for the user's: for copies out of the device, for
 * copies into it, and for kernels that the host launches by itself. */
enum gpu_stream { GPU_STREAM_OUT, GPU_STREAM_IN, GPU_STREAM_CATCH_UP, GPU_STREAMS };

/* The kernels in kernels.cu. */
enum gpu_kernel {
    GPU_START,
    GPU_FINISH,
    GPU_MARK,
    GPU_CLAIM,
    GPU_COPY,
    GPU_CATCH_UP,
    GPU_WORK,
    GPU_MOVE,
    GPU_PROBE,
    GPU_KERNELS
};

/* A two-dimensional copy: `rows` rows of `width` bytes. A pitch is the distance between rows. */
struct gpu_rows {
    char *to;
    const char *from;
    uint64_t to_pitch, from_pitch, width, rows;
};

struct gpu_identity {
    char uuid[16];
};

/* A device address in a form that another process can open: an IPC handle and an offset. */
struct gpu_export {
    char handle[64];
    uint64_t offset;
};

struct gpu_survey {
    int driver_version;   /* the CUDA version, as 13000 for 13.0; 0 without a driver */
    int count;            /* of the GPUs that this process sees */
    const char *why_none; /* why `count` is 0, or NULL */
};

struct gpu_info {
    char name[128];
    struct gpu_identity identity;
    int major, minor; /* compute capability */
    uint64_t bytes;
    const char *unusable; /* why partix cannot use it, or NULL */
};

struct gpu_calls {
    /* These two create no context. `survey` initialises the driver, and works in any build. */
    struct gpu_survey (*survey)(void);
    int (*describe)(int ordinal, struct gpu_info *info);

    /* A device's primary context, in which the runtime API works. */
    int (*of_ordinal)(int ordinal, struct gpu **gpu);
    void (*make_current)(struct gpu *gpu);

    /* The context of device or managed memory. NULL for any other address. */
    int (*of_pointer)(const void *address, struct gpu **gpu);

    /* The calling thread's context. NULL if there is no GPU, or if the process has not used CUDA
     * and `initialise` is false. */
    int (*current)(bool initialise, struct gpu **gpu);

    /* Keeps the context current on this thread until pop_context, so that `launch` and `record`
     * need not query the driver each time. These calls do not nest. */
    void (*push_context)(struct gpu *gpu);
    void (*pop_context)(void);

    /* Makes cudaMemcpy and cudaMemset on these bytes complete before they return, and waits for
     * those that have returned already. Otherwise the internal streams could overtake them. */
    int (*finish_copies)(struct gpu *gpu, const void *address, uint64_t size);

    const char *(*explain)(int error);
    int (*load_kernels)(struct gpu *gpu);

    /* Allocation from the context's heaps; NULL on failure. Pinned memory is also shared memory,
     * and has the same address on the host and the device. `trim` returns surplus free memory to
     * the driver, which synchronises the device. */
    void *(*allocate)(struct gpu *gpu, uint64_t size);
    void *(*allocate_pinned)(struct gpu *gpu, uint64_t size);
    void (*release)(struct gpu *gpu, void *block);
    void (*release_pinned)(struct gpu *gpu, void *block);
    void (*trim)(void);

    /* Returns when the bytes are on the device. */
    int (*upload)(struct gpu *gpu, void *to, const void *from, uint64_t size);

    /* Asynchronous, in the order of the internal stream. Neither needs a multiprocessor. */
    int (*copy)(struct gpu *gpu, enum gpu_stream stream, const struct gpu_rows *rows);
    int (*write)(struct gpu *gpu, enum gpu_stream stream, uint64_t *word, uint64_t value);

    /* Waits for all work in the internal stream. */
    int (*drain)(struct gpu *gpu, enum gpu_stream stream);

    /* Waits for all streams of the context, and invalidates a capture that is under way. It gives
     * up after `limit_ns`, or at once with a driver older than CUDA 12.5. */
    int (*await_idle)(struct gpu *gpu, uint64_t limit_ns);

    /* Returns an error if the context has had a fatal one or has been destroyed, and otherwise
     * 0. */
    int (*fault)(struct gpu *gpu);

    /* `stream` returns an internal stream's handle. `launch` runs a grid of blocks[0] by blocks[1]
     * blocks; `argument` points to the kernel's only parameter. */
    struct CUstream_st *(*stream)(struct gpu *gpu, enum gpu_stream stream);
    int (*launch)(struct gpu *gpu, enum gpu_kernel kernel, struct CUstream_st *stream,
                  const unsigned blocks[2], void *argument);

    /* Between these two, no stream capture on any thread forbids CUDA calls on this thread, such as
     * those that another library makes. They only set the thread's capture mode, so they never
     * block and may be called anywhere. */
    int (*ignore_captures)(void);
    void (*restore_captures)(int mode);

    /* Whether the stream is being captured. */
    int (*capturing)(struct gpu *gpu, struct CUstream_st *stream, bool *capturing);

    /* Arranges for `gone` to be called, on some thread, once the graph being captured and all its
     * copies have been destroyed. `gone` is also called if this call fails. */
    int (*tie_to_graph)(struct gpu *gpu, struct CUstream_st *stream, void (*gone)(void *),
                        void *context);

    /* Builds a graph without a real capture, which would forbid other threads to synchronise the
     * device. Between these two, `launch`, `capturing` and `tie_to_graph` on the calling thread
     * treat `stream` as being captured. With a null `graph`, end_graph discards the graph. */
    int (*begin_graph)(struct gpu *gpu, struct CUstream_st **stream);
    void (*end_graph)(struct gpu *gpu, struct CUgraph_st **graph);

    /* `record` adds an event at the stream's current end to the list; threads may call it
     * concurrently. `wait_for_events` waits for all events of a list, and destroys the list. */
    int (*record)(struct gpu *gpu, struct gpu_event_list **events, struct CUstream_st *stream);
    void (*wait_for_events)(struct gpu *gpu, struct gpu_event_list *events);

    /* `unreachable` returns why kernels on `gpu` cannot do atomic updates on the memory of the
     * device with that identity, or NULL if they can. */
    struct gpu_identity (*identity)(struct gpu *gpu);
    const char *(*unreachable)(struct gpu *gpu, const struct gpu_identity *identity);

    /* CUDA IPC. `base` is the start of the imported allocation; the caller adds the offset. */
    int (*export_memory)(struct gpu *gpu, const void *address, uint64_t size,
                         struct gpu_export *place);
    int (*import_memory)(struct gpu *gpu, const struct gpu_export *place, char **base);
    void (*close_import)(struct gpu *gpu, char *base);

    /* Registers existing host memory with CUDA, and unregisters it. */
    int (*pin)(struct gpu *gpu, void *address, uint64_t size);
    void (*unpin)(struct gpu *gpu, void *address);
};

extern const struct gpu_calls gpu_calls;

/* The compute capabilities for which the library has kernels, such as "80,90". */
extern const char gpu_built_for[];

#endif
