/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernels of gpu-bench. */
#ifndef BENCH_GPU_KERNELS_H
#define BENCH_GPU_KERNELS_H

#include "gpu/message.h"

#include <partix.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { OUT, IN };

/* One end of a ping-pong. */
struct player {
    MPIX_Prequest prequests[2];
    uint64_t *buffers[2];
    unsigned words;
    bool answers;
    volatile struct verdict *verdict;
};

/* The two words of a round trip between a kernel and a CPU thread, on a cache line each. */
struct bare_flags {
    unsigned asked, padding[31], answered;
};

/* A square of cells inside a margin. Each strip of its first and last row is a partition. */
enum {
    PLATE_CELLS = 8192,
    PLATE_MARGIN = 32,
    PLATE_PITCH = PLATE_CELLS + 2 * PLATE_MARGIN,
    PLATE_STRIP = 128
};

struct plate {
    float *from, *to;
    MPIX_Prequest edges[2];
};

/* A first launch may wait for running kernels, so this loads them all. */
void kernels_load(void);

/* Trips back to back. Each player turns its rounds over while its message is under way. */
void launch_rally(const struct player *player, unsigned first, unsigned trips, cudaStream_t stream);

/* Trips with a pause between them, in which the rounds are turned over. Sets trip_ns. */
void launch_timed_trips(const struct player *player, unsigned first, unsigned trips,
                        cudaStream_t stream);

/* The same with no payload and one thread. */
void launch_timed_triggers(const struct player *player, unsigned trips, cudaStream_t stream);

/* The same on bare flags, which count from 1. */
void launch_timed_flags(volatile struct bare_flags *flags, bool fenced, unsigned trips,
                        volatile struct verdict *verdict, cudaStream_t stream);

/* Checks message `serial - 1` in the IN buffer, if asked to, and writes `serial` to the other. */
void launch_relay(const struct player *player, bool checks, unsigned serial, cudaStream_t stream);

/* One block for each partition marks or awaits it. */
void launch_partitions(MPIX_Prequest prequest, bool sends, int partitions, cudaStream_t stream);

/* One Jacobi step, which `marks` the two rows or makes no call at all. */
void launch_relax(const struct plate *plate, bool marks, cudaStream_t stream);

void launch_write(uint64_t *data, unsigned words, unsigned serial, cudaStream_t stream);
void launch_check(const uint64_t *data, unsigned words, unsigned serial,
                  volatile struct verdict *verdict, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
