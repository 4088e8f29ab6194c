/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory behind a Prequest. docs/architecture.md explains the protocol. Not a public API. */
#ifndef PARTIX_DETAIL_VIEW_H
#define PARTIX_DETAIL_VIEW_H

#include <mpi.h>
#include <partix/detail/job.h>

/* A GPU serialises its reads of one cache line of host memory, however many threads ask, and each
 * read takes over a microsecond. So words that a kernel reads together are on separate lines. */
#define PARTIX_LINE_SIZE 128
#define PARTIX_LINE __attribute__((aligned(PARTIX_LINE_SIZE)))

/* The version of the memory that this file, job.h and layout.h describe. Programs have that layout
 * compiled in, so each call compares this number with the library's. Raise it with any change that
 * compiled calls would not survive; tests/kernels/abi.c lists what must never move. */
#define PARTIX_DEVICE_ABI 1

struct partix_request;

/* The progress of a copy job, in host memory. On the direct path both ranks use the sender's. */
struct partix_copy_status {
    /* See partix_job.reports. */
    uint64_t reports[PARTIX_REPORTS];
    /* The round in which a kernel asks the receiver's host (index 0) or the sender's (index 1) for
     * a catch-up copy. That host clears the word. */
    uint64_t help[2];
    uint64_t granted; /* the receiver's last started round as its host knows it */
};

/* The direct path: both buffers and the sender's counters, at this device's addresses. */
struct partix_direct {
    struct partix_job job; /* divided by the sender's partitions */
    uint64_t *offered;     /* per partition: the round in which anyone may claim its pieces */
    uint64_t *granted; /* the receiver's last started round as kernels know it, or PARTIX_CLOSED */
    struct partix_copy_status *copy_status;
};

/* A value of `granted`: one side has failed, so kernels must no longer access its buffer. */
#define PARTIX_CLOSED UINT64_MAX

/* The control block's `outcome` holds round * 4 plus these bits. */
enum { PARTIX_MOVED = 1 /* later rounds take the direct path */, PARTIX_FAILED = 2 };

/* The control block's `misuse` holds the call's argument << 8, plus one of these. The argument is
 * usually the partition. */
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

/* Host memory that the engine shares with the users of a Prequest. Rounds count from 1. */
struct partix_control_block {
    /* Written by whoever starts and completes rounds: the host, a stream or a kernel. */
    PARTIX_LINE uint64_t started;  /* the last round started */
    PARTIX_LINE uint64_t finished; /* the last round completed, except by a kernel's Pnext_round */
    PARTIX_LINE uint64_t cached;   /* the last round that the device put in its counters */
    uint64_t stream_ops;           /* enqueued starts and waits that have run */
    uint64_t misuse;

    /* Written by the engine. */
    PARTIX_LINE uint64_t outcome; /* the last round that is completely sent or received */
    struct partix_direct direct;  /* valid once `outcome` has PARTIX_MOVED */

    PARTIX_LINE struct partix_copy_status copy_status;
};

/* State that kernels keep in device memory, to avoid reads across PCIe. */
struct partix_counters {
    uint64_t owned;       /* the active round if the device started it, else 0 */
    uint64_t recent;      /* send: the round of a recent mark, or 0 */
    uint64_t failed;      /* 1 once the request has failed */
    uint64_t direct_from; /* the first round on the direct path, or 0 */
    /* Enqueued starts and waits that have run; blocks of the current wait that have finished. */
    uint64_t stream_ops, stream_blocks;
    uint64_t direct_done; /* 0, or a copy of `direct.job.done` that is read with the words above */
    PARTIX_LINE struct partix_direct direct;
    PARTIX_LINE uint64_t asking, answer; /* see partix_ask_host */
    PARTIX_LINE uint64_t done;           /* what the staging job's `done` points to */
    PARTIX_LINE uint64_t granted;        /* send: what both sides' `direct.granted` points to */
};

/* What a Prequest points to. CPU threads have one view and kernels another; each has its own
 * counters, in memory on which it can do atomic updates. */
struct partix_view {
    struct partix_request *request; /* in the CPU's view only */
    struct partix_control_block *control;
    uint64_t *flags; /* host memory, per partition: marked, or arrived */
    /* Host memory, per partition. Receive: a flag that turns READY once the partition is in the
     * device buffer. Send: the round of a host mark on the direct path. */
    uint64_t *landed;
    struct partix_counters *counters;
    /* Per partition: the last round in which it was marked through this view; the same for offers
     * on the direct path; the number of Pcontribute calls so far in this round. */
    uint64_t *marked, *offered, *contributed;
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
/* Called by CPU threads to make progress themselves, in case the progress thread is not running.
 * They never enter MPI. */
PARTIX_API void partix_cpu_marked(struct partix_request *request, int partition);
PARTIX_API bool partix_cpu_arrived(struct partix_request *request, int partition);
PARTIX_API int partix_cpu_next_round(struct partix_request *request);
#ifdef __cplusplus
}
#endif

#endif
