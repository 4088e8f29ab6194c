/* SPDX-License-Identifier: BSD-3-Clause */
/* One side of a pair, and the steps of its rounds. */
#ifndef PARTIX_TEST_GPU_ENDPOINT_H
#define PARTIX_TEST_GPU_ENDPOINT_H

#include "buffer.h"

/* Who calls Pready or Parrived. The first six are a kernel, in the form of that name. */
enum trigger {
    TRIGGER_BLOCK,
    TRIGGER_WARP,
    TRIGGER_THREAD,
    TRIGGER_LEADER,
    TRIGGER_RANGE,
    TRIGGER_LIST,
    TRIGGER_HOST,    /* the CPU, with no Prequest */
    TRIGGER_FLAGS,   /* the CPU, on a Prequest */
    TRIGGER_MIXED,   /* the CPU for even partitions, a kernel for odd ones */
    TRIGGER_VARYING, /* another one in each round */
    TRIGGER_ENQUEUE, /* MPIX_Pready_enqueue */
    TRIGGER_HALF,    /* a kernel polls odd partitions, and nobody the others */
    TRIGGER_NOBODY,
    TRIGGERS,
};

extern const char *const trigger_names[TRIGGERS];

struct side {
    enum memory memory;
    enum trigger trigger;
    int partitions;
    enum shape shape;
    int misalignment;
    int sharers; /* callers for each partition in a kernel; 0 means 1 */
    bool enqueues_start;
    bool enqueues_wait;
};

struct endpoint {
    enum role role;
    struct side side;
    int peer;
    MPIX_Request request;
    MPIX_Prequest prequest;
    cudaStream_t stream;
    unsigned round; /* the latest that was started, from 1 */
    const char *route;
    struct buffer buffer;
};

static inline bool side_uses_gpu(const struct side *side)
{
    return side->trigger != TRIGGER_HOST || kernels_reach(side->memory);
}

void endpoint_create(struct endpoint *end, enum role role, const struct side *side, uint32_t bytes,
                     int peer);
void endpoint_init_request(struct endpoint *end);
void endpoint_destroy(struct endpoint *end);

/* case_step, with the endpoint's state. */
void endpoint_step(const struct endpoint *end, const char *action);

/* What a kernel does for all partitions in the current round. */
struct job endpoint_job(const struct endpoint *end);

/* A round is these four in order. The second returns without waiting for its kernel; the third, on
 * a receiver, waits for partitions. */
void endpoint_start(struct endpoint *end);
void endpoint_launch(struct endpoint *end);
void endpoint_host_calls(struct endpoint *end);
void endpoint_finish(struct endpoint *end);

/* The CPU writes and marks, or awaits and checks, partitions first, first + step, ... */
void endpoint_host_partitions(struct endpoint *end, int first, int step);

/* The parts of endpoint_finish: waits for the stream and takes over its kernels' findings;
 * completes the round on the host; checks a receiver's whole buffer. */
void endpoint_synchronize(struct endpoint *end);
void endpoint_wait(struct endpoint *end);
void endpoint_check(struct endpoint *end);

#endif
