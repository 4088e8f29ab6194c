/* SPDX-License-Identifier: BSD-3-Clause */
/* Selects the cases, keeps their verdicts, and ends the program when one stops making progress. */
#ifndef PARTIX_TEST_GPU_RUNNER_H
#define PARTIX_TEST_GPU_RUNNER_H

#include "kernels.h"

enum topology {
    TOPOLOGY_SELF,     /* one rank */
    TOPOLOGY_GPU_PEER, /* two ranks with a GPU */
    TOPOLOGY_CPU_PEER, /* rank 0 has a GPU, and rank 1 never calls CUDA */
};

enum role { SENDER, RECEIVER, ROLES };

extern const char *const role_names[ROLES];

/* Made once, since allocating and freeing may wait for kernels. Null on a rank without a GPU. */
struct gpu {
    cudaStream_t streams[ROLES];
    cudaStream_t spare_stream;
    volatile struct report *reports[ROLES];
    unsigned *counter; /* two words of device memory */
};

extern enum topology topology;
extern struct gpu gpu;

/* Whether the ranks that have a GPU are known to have the same one, or two with peer atomics. */
extern bool gpus_reach_each_other;

/* Exits as skipped where there is no GPU. */
void runner_begin(int argc, char **argv);
int runner_end(void);

/* Whether to run the case. If so, every rank then calls case_end. */
bool case_begin(const char *group, const char *name);
void case_end(const char *route);

/* Says what comes next, for the message of a hang. Each call counts as progress. */
__attribute__((format(printf, 1, 2))) void case_step(const char *format, ...);

/* Fails the case, which goes on. */
__attribute__((format(printf, 1, 2))) void case_fail(const char *format, ...);

#endif
