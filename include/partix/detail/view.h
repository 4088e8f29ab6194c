/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory behind a Prequest. docs/architecture.md explains the protocol. Not a public API. */
#ifndef PARTIX_DETAIL_VIEW_H
#define PARTIX_DETAIL_VIEW_H

#include <mpi.h>
#include <partix/detail/job.h>

/* A GPU reads one line of host memory once at a time, however many threads ask, and each read takes
 * over a microsecond. So words that it reads together stand on lines of their own. */
#define PARTIX_LINE_SIZE 128
#define PARTIX_LINE __attribute__((aligned(PARTIX_LINE_SIZE)))

/* The version of the memory that this file, job.h and layout.h describe. Programs have that layout
 * compiled in, so each call compares this number with the library's. Raise it with any change that
 * compiled calls would not survive; tests/kernels/abi.c lists what must never move. */
#define PARTIX_DEVICE_ABI 1

struct partix_request;

/* Host words about a job. On the direct route both ranks use the sender's. */
struct partix_copy_status {
    uint64_t reports[PARTIX_REPORTS];
    uint64_t
        help[2]; /* asks the receiver's [0] or sender's [1] host for a sweep, which clears it */
    uint64_t granted; /* the receiver's round, as its host knows it */
};

/* The direct route: both buffers and the sender's counters, as this side's device addresses them.
 */
struct partix_direct {
    struct partix_job job; /* by the sender's partitions */
    uint64_t *offered;     /* per partition: the round in which anyone may claim its pieces */
    uint64_t *granted;     /* the receiver's round as kernels know it, or PARTIX_CLOSED */
    struct partix_copy_status *copy_status;
};

/* A side has failed, and its buffer is the user's again. */
#define PARTIX_CLOSED UINT64_MAX

/* The board's `outcome` holds round * 4 and these bits. */
enum { PARTIX_MOVED = 1 /* later rounds take the direct route */, PARTIX_FAILED = 2 };

/* The board's `misuse` holds partition << 8 and one of these. */
enum partix_misuse {
    PARTIX_MARK_ON_RECEIVE = 1,
    PARTIX_POLL_ON_SEND,
    PARTIX_OUT_OF_RANGE,
    PARTIX_BAD_ARGUMENT,
    PARTIX_INACTIVE,
    PARTIX_MARKED_TWICE,
    PARTIX_STARTED_TWICE,
    PARTIX_WRONG_ABI
};

/* Host memory through which the engine and the holders of a Prequest talk. Rounds count from 1. */
struct partix_control_block {
    /* Written by whoever starts and completes rounds. */
    PARTIX_LINE uint64_t started;
    PARTIX_LINE uint64_t finished;
    PARTIX_LINE uint64_t cached; /* the last round that the device put in its counters */
    uint64_t stream_ops;         /* enqueued starts and waits that have run */
    uint64_t misuse;

    /* Written by the engine. */
    PARTIX_LINE uint64_t outcome; /* the last round whose bytes have all left, or all come */
    struct partix_direct direct;  /* valid once MOVED */

    PARTIX_LINE struct partix_copy_status copy_status;
};

/* State that kernels keep in device memory, to spare themselves reads across PCIe. */
struct partix_counters {
    uint64_t owned;  /* the active round if the device started it, else 0 */
    uint64_t recent; /* send: the round of a recent mark, or 0 */
    uint64_t failed;
    uint64_t direct_from; /* the first round on the direct route, or 0 */
    uint64_t stream_ops, stream_blocks;
    uint64_t direct_done; /* 0, or a copy of `direct.job.done` that is read with the words above */
    PARTIX_LINE struct partix_direct direct;
    PARTIX_LINE uint64_t asking, answer; /* see partix_ask_host */
    PARTIX_LINE uint64_t done;
    PARTIX_LINE uint64_t granted;
};

/* What a Prequest points to. CPU threads have one view and kernels another; each has its own
 * counters, in memory on which it can do atomic updates. */
struct partix_view {
    struct partix_request *request; /* in the CPU's view only */
    struct partix_control_block *control;
    uint64_t *flags;  /* host memory, per partition: marked, or arrived */
    uint64_t *landed; /* host memory, per partition: a sweep saw it in the receive buffer */
    struct partix_counters *counters;
    uint64_t *marked, *offered, *contributed; /* per partition */
    int partitions;
    bool sends;
    bool no_peer; /* MPI_PROC_NULL */
    bool copies;  /* the payload is in device memory, and `staging` moves it to or from the host */
    uint8_t abi;  /* the library's PARTIX_DEVICE_ABI */
    struct partix_job staging;
};

/* In device memory the counters follow the view, so a kernel can load from both at once. */
struct partix_block {
    struct partix_view view;
    struct partix_counters counters;
};

PARTIX_INLINE struct partix_counters *partix_counters_of(const struct partix_view *view)
{
    return PARTIX_HOST_OR_DEVICE(view->counters, &((struct partix_block *)view)->counters);
}

#ifdef __cplusplus
extern "C" {
#endif
/* How CPU threads lend the engine a hand when its thread has no core. They never enter MPI. */
PARTIX_API void partix_cpu_marked(struct partix_request *request, int partition);
PARTIX_API bool partix_cpu_arrived(struct partix_request *request, int partition);
PARTIX_API int partix_cpu_next_round(struct partix_request *request);
#ifdef __cplusplus
}
#endif

#endif
