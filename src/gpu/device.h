/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a request keeps on a GPU, and the GPU operations that the host issues for it.
 *
 * A payload in device memory has a pinned staging buffer of its full size, which is all that the
 * routes see of it. Kernels copy between the two where they can; the copy engine does the rest.
 */
#ifndef PARTIX_GPU_DEVICE_H
#define PARTIX_GPU_DEVICE_H

#include "gpu.h"
#include "pair/pair.h"

#include <partix/detail/state.h>

enum gpu_op_kind {
    GPU_OP_COPY,        /* between payload and staging */
    GPU_OP_WRITE_MARKS, /* direct path: copies the host's marks to the device */
    GPU_OP_CLEAR_ROUND, /* clears the round that the device has cached */
    GPU_OP_CLOSE,       /* after a failure: closes the direct path to both sides' kernels */
    GPU_OP_READ_MARKS,  /* copies the kernels' marks to `marks` */
    GPU_OP_CATCH_UP     /* launches the kernel that copies what the user's kernels have left */
};

/* A GPU operation: a copy, write or launch that the host puts on an internal stream. */
struct gpu_op {
    enum gpu_op_kind kind;
    struct range parts; /* for GPU_OP_COPY and GPU_OP_WRITE_MARKS; otherwise empty */
    uint64_t round;
    uint64_t number; /* written to the completion counter when the operation ends */
    bool direct;     /* the round takes the direct path */
    bool publishes;  /* a catch-up kernel also sets the `landed` flags for the host */
};

struct device {
    struct gpu *gpu;
    struct partix_request *request;

    struct partix_buffer payload; /* the user's buffer; its layout is in host memory */
    char *staging;                /* NULL for a payload in host memory */

    /* The link has this many partitions, called parts, for each of the user's, so that the copies
     * of a large partition overlap. */
    int split;

    /* The kernels' view, at the start of this request's block of device memory. NULL until
     * device_build_view has made it. */
    struct partix_view *view;
    struct partix_view image; /* a host copy of `*view` */
    uint64_t block_size;      /* in bytes */

    /* Arrays in the block, per partition, for a send from device memory. `handed` is explained at
     * struct mark_args. The direct path has its own job counters; otherwise a late team that
     * copies to staging could claim one of the direct path's pieces. */
    uint64_t *handed, *direct_claimed, *direct_copied;

    uint64_t *probe; /* in the block, for a peer on another GPU to test its access */

    uint64_t *marks; /* pinned, for the watchdog: the view's `marked`, when it was last read */

    /* Completion counters, in pinned memory. The internal streams write the number of each
     * operation here when it ends. `copies` counts every kind but GPU_OP_CATCH_UP. */
    struct completions {
        uint64_t copies, catch_ups;
        uint64_t probe; /* the peer's probe word, read back */
    } * completions;

    /* ---- Under the engine's lock ---- */

    uint64_t copies_issued;    /* the number of the last operation that counts in `copies` */
    uint64_t copies_seen;      /* how many of those device_collect has returned */
    uint64_t catch_ups_issued; /* the number of the last catch-up kernel */
    struct ranges waiting;     /* parts for which no operation has been issued yet */
    struct ranges issued;      /* the range of each uncollected operation, in order */
    uint64_t waiting_parts;    /* the total in `waiting` */
    uint64_t round;            /* the round that new operations belong to */
    bool direct; /* direct path: the ranges are marked partitions, not parts to copy */

    /* Operations that are ordered but not yet issued. `wants_publish` qualifies the catch-up
     * kernel, and `wants_marks` stands for GPU_OP_READ_MARKS. */
    bool wants_clear_round, wants_close, wants_catch_up, wants_publish, wants_marks;

    bool broken;           /* an operation failed, so the completion counters may never catch up */
    bool queued;           /* in the GPU worker's queue, by `queue` */
    bool has_prequest;     /* device_count_prequest has counted this device */
    bool reported_staging; /* the route report has said why UCX does not get the payload */
    TAILQ_ENTRY(device) queue;
};

/* These two call CUDA to create a request's device, and leave `*device` unchanged if no GPU is
 * involved. device_for_payload acts on a buffer in device memory, and points the link at its
 * staging. device_for_flags uses the current GPU, for a Prequest on a buffer in host memory; with
 * `initialise`, it initialises CUDA first. Both return false on failure. */
bool device_for_payload(struct partix_request *request, struct device **device,
                        struct failure *failure);
bool device_for_flags(struct partix_request *request, bool initialise, struct device **device,
                      struct failure *failure);

/* Builds the kernels' view in device memory, with the control block and flags of `shared`. Calls
 * CUDA. Returns NULL on failure. */
struct partix_view *device_build_view(struct device *device, const struct partix_view *shared,
                                      struct failure *failure);

/* Fills in `failure` with "CUDA could not <what>" and the driver's reason. Returns false. */
bool device_failure(struct failure *failure, const char *what, int error);

/* Counts kernels that may be waiting for something other than a request. While there are any, the
 * engine makes no CUDA call that could block behind them. Any thread may call these. */
void device_count_waiters(int change);
bool device_has_waiters(void);

/* These need the engine's lock. */

void device_destroy(struct device *device);

/* Returns the payload's address if UCX is to move it without staging in the coming round, or NULL.
 * UCX calls CUDA from whichever thread polls it, so this is allowed only while no kernel in the
 * process can be waiting for any request. */
char *device_for_ucx(struct device *device);

/* Records that the request has a Prequest for kernels, which turns device_for_ucx off for all
 * requests until this device is destroyed. */
void device_count_prequest(struct device *device);

/* Queues parts to copy or, on the direct path, partitions that the host has marked. */
void device_add(struct device *device, struct range parts);

/* Whether an operation is due. Only then may device_take_op be called, to number and take it. */
bool device_has_op(const struct device *device);
struct gpu_op device_take_op(struct device *device);

/* Takes the range of the next finished operation, which is empty if that operation had no parts.
 * Returns false if no more have finished. Catch-up kernels are not reported. */
bool device_collect(struct device *device, struct range *parts);

/* Whether a copy, GPU_OP_CLEAR_ROUND or GPU_OP_CLOSE is waiting, or any issued copy is uncollected.
 */
bool device_copying(const struct device *device);

/* Whether a catch-up kernel is ordered or running. */
bool device_catching_up(const struct device *device);

/* Issues an operation. The caller does not hold the engine's lock. Returns 0 or a driver error. */
int device_issue_op(const struct device *device, const struct gpu_op *op);

#endif
