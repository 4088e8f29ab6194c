/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a request keeps on a GPU, and the chores that the host does there for it.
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
    GPU_OP_COPY,       /* between payload and staging */
    GPU_OP_SHOW_MARKS, /* tells the direct route of partitions that the host marked */
    GPU_OP_FORGET,     /* clears the round that the device has cached */
    GPU_OP_CLOSE,      /* closes the direct route to both sides' kernels */
    GPU_OP_READ_MARKS, /* copies the kernels' marks to `marks` */
    GPU_OP_CATCH_UP
};

struct gpu_op {
    enum gpu_op_kind kind;
    struct range parts;
    uint64_t round, number;
    bool direct, publishes;
};

struct device {
    struct gpu *gpu;
    struct partix_request *request;

    struct partix_buffer payload; /* device addresses, and the layout in host memory */
    char *staging;                /* NULL for a payload in host memory */

    /* The link has this many partitions, called parts, for each of the user's, so that the copies
     * of a large partition overlap. */
    int split;

    struct partix_view *view; /* starts a block of device memory; NULL until kernels may use it */
    struct partix_view image; /* of the view */
    uint64_t block_size;

    /* In the block of a send from device memory, per partition. The direct route has counters of
     * its own, or a late team that stages could draw one of its tickets. */
    uint64_t *handed, *direct_claimed, *direct_copied;

    uint64_t *probe; /* in the block, for a peer on another GPU to test its access */

    uint64_t *marks; /* pinned, for the watchdog: the view's `marked`, when it was last read */

    /* The rest is under the engine's lock. The lanes write the numbers of finished chores. */
    struct completions {
        uint64_t copies, catch_ups;
        uint64_t probe; /* the peer's, read back */
    } * completions;
    uint64_t copies_issued, copies_seen, catch_ups_issued;
    struct ranges waiting, issued;
    uint64_t waiting_parts;
    uint64_t round; /* of the chores */
    bool direct;    /* the ranges are partitions to show, not parts to copy */
    bool wants_forget, wants_close, wants_catch_up, wants_publish, wants_marks;
    bool broken; /* a chore failed, so receipts are missing */
    bool queued, has_prequest, told_of_staging;
    TAILQ_ENTRY(device) queue;
};

/* These three call CUDA. The first two leave `device` NULL where no GPU is involved. */
bool device_for_payload(struct partix_request *request, struct device **device,
                        struct failure *failure);
bool device_for_flags(struct partix_request *request, bool initialise, struct device **device,
                      struct failure *failure);

/* Builds the kernels' view, whose host memory is that of `shared`. */
struct partix_view *device_build_view(struct device *device, const struct partix_view *shared,
                                      struct failure *failure);

bool device_failure(struct failure *failure, const char *what, int error);

/* Counts kernels that may be waiting for something other than a request. While there are any, the
 * engine makes no CUDA call that could block behind them. Any thread may call these. */
void device_count_waiters(int change);
bool device_has_waiters(void);

/* These need the engine's lock. */
void device_destroy(struct device *device);

/* The payload, if UCX is to move it in the coming round. UCX calls CUDA from whichever thread polls
 * it, so that is only while no kernel in this process can be waiting for any request. */
char *device_for_ucx(struct device *device);

/* The user has got a Prequest for kernels. */
void device_count_prequest(struct device *device);

void device_add(struct device *device, struct range parts);
bool device_has_op(const struct device *device);
struct gpu_op device_take_op(struct device *device);

/* Takes the next range whose chore has finished. */
bool device_collect(struct device *device, struct range *parts);

bool device_copying(const struct device *device);
bool device_catching_up(const struct device *device);

/* Issues a chore, without the lock. Returns a driver error. */
int device_issue_op(const struct device *device, const struct gpu_op *op);

#endif
