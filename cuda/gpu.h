/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that partix asks of CUDA. Calls return 0 or an error for `explain`, and work on any thread.
 *
 * Any of them may block behind a running kernel, so none is made under the engine's lock or on the
 * progress thread. The exceptions are `release` and `release_pinned`, which only keep books.
 */
#ifndef PARTIX_CUDA_GPU_H
#define PARTIX_CUDA_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gpu;            /* one CUDA context */
struct gpu_event_list; /* a list of points in streams; NULL is an empty one */
struct CUstream_st;
struct CUgraph_st;

/* Our own streams, which never wait for the user's. */
enum gpu_stream { GPU_STREAM_OUT, GPU_STREAM_IN, GPU_STREAM_CATCH_UP, GPU_STREAMS };

enum gpu_kernel {
    GPU_START,
    GPU_FINISH,
    GPU_MARK,
    GPU_CLAIM,
    GPU_CARRY,
    GPU_CATCH_UP,
    GPU_WORK,
    GPU_MOVE,
    GPU_PROBE,
    GPU_KERNELS
};

struct gpu_rows {
    char *to;
    const char *from;
    uint64_t to_pitch, from_pitch, width, rows;
};

struct gpu_identity {
    char uuid[16];
};

/* Where another process finds a device address. */
struct gpu_export {
    char handle[64];
    uint64_t offset;
};

struct gpu_survey {
    int driver_version;  /* the CUDA version, as 13000 for 13.0; 0 without a driver */
    int count;           /* of the GPUs that this process sees */
    const char *absence; /* why that is 0, or NULL */
};

struct gpu_info {
    char name[128];
    struct gpu_identity identity;
    int major, minor; /* compute capability */
    uint64_t bytes;
    const char *unusable; /* why partix cannot use it, or NULL */
};

struct gpu_calls {
    /* These two create no context. The first initialises the driver, and works in any build. */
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

    /* Between these two, this thread's launches and records find the context current, and need not
     * ask the driver each time. They do not nest. */
    void (*push_context)(struct gpu *gpu);
    void (*pop_context)(void);

    /* Makes cudaMemcpy and cudaMemset on these bytes complete before they return, and waits for
     * those that have returned already. Otherwise our streams could overtake them. */
    int (*finish_copies)(struct gpu *gpu, const void *address, uint64_t size);

    const char *(*explain)(int error);
    int (*load_kernels)(struct gpu *gpu);

    /* Pinned memory is also shared memory, and has one address for the host and the device. */
    void *(*allocate)(struct gpu *gpu, uint64_t size);
    void *(*allocate_pinned)(struct gpu *gpu, uint64_t size);
    void (*release)(struct gpu *gpu, void *block);
    void (*release_pinned)(struct gpu *gpu, void *block);
    void (*trim)(void);

    /* Returns when the bytes are on the device. */
    int (*upload)(struct gpu *gpu, void *to, const void *from, uint64_t size);

    /* In the order of the lane; neither needs a multiprocessor. */
    int (*copy)(struct gpu *gpu, enum gpu_stream stream, const struct gpu_rows *rows);
    int (*write)(struct gpu *gpu, enum gpu_stream stream, uint64_t *word, uint64_t value);

    int (*drain)(struct gpu *gpu, enum gpu_stream stream);

    /* Waits for all streams of the context, and invalidates a capture that is under way. It gives
     * up after `limit_ns`, or at once with a driver older than CUDA 12.5. */
    int (*await_idle)(struct gpu *gpu, uint64_t limit_ns);

    /* The error, if the context has met one that ends all its work, or is gone. */
    int (*fault)(struct gpu *gpu);

    struct CUstream_st *(*stream)(struct gpu *gpu, enum gpu_stream stream);
    int (*launch)(struct gpu *gpu, enum gpu_kernel kernel, struct CUstream_st *stream,
                  const unsigned blocks[2], void *argument);

    /* Between these two, no thread's capture forbids a call that a library makes on this thread.
     * They only set a mode of the thread, so they never block and may be called anywhere. */
    int (*ignore_captures)(void);
    void (*restore_captures)(int mode);

    /* Whether the stream is being captured. */
    int (*capturing)(struct gpu *gpu, struct CUstream_st *stream, bool *capturing);

    /* Has `gone` called, on some thread, once the graph being captured and all its copies are.
     * If this fails, it is called too. */
    int (*tie_to_graph)(struct gpu *gpu, struct CUstream_st *stream, void (*gone)(void *),
                        void *context);

    /* Between these two, `stream` acts on the calling thread as one under capture, for the three
     * calls above. A real capture would forbid other threads to synchronise the device. With a
     * null `graph`, what was built is dropped. */
    int (*begin_graph)(struct gpu *gpu, struct CUstream_st **stream);
    void (*end_graph)(struct gpu *gpu, struct CUgraph_st **graph);

    /* Adds the stream's present end to a trail; threads may do so at once. Waits until all streams
     * have passed a trail, and destroys it. */
    int (*record)(struct gpu *gpu, struct gpu_event_list **events, struct CUstream_st *stream);
    void (*wait_for_events)(struct gpu *gpu, struct gpu_event_list *events);

    /* Why kernels cannot do atomic updates on the memory of the device with that identity, or NULL
     * if they can. */
    struct gpu_identity (*identity)(struct gpu *gpu);
    const char *(*unreachable)(struct gpu *gpu, const struct gpu_identity *identity);

    int (*export_memory)(struct gpu *gpu, const void *address, uint64_t size,
                         struct gpu_export *place);
    int (*import_memory)(struct gpu *gpu, const struct gpu_export *place, char **base);
    void (*close_import)(struct gpu *gpu, char *base);

    int (*pin)(struct gpu *gpu, void *address, uint64_t size);
    void (*unpin)(struct gpu *gpu, void *address);
};

extern const struct gpu_calls gpu_calls;

/* The compute capabilities for which the library has kernels, such as "80,90". */
extern const char gpu_built_for[];

#endif
