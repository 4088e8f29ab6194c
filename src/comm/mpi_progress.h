/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Lets the MPI library progress its own operations while the program tests or awaits one of ours.
 *
 * Entering the library costs many times as much as one of our polls, so a tight loop enters it only
 * now and then. A program that does other work between its calls enters it on every call.
 */
#ifndef PARTIX_COMM_MPI_PROGRESS_H
#define PARTIX_COMM_MPI_PROGRESS_H

#include "base/clock.h"
#include "base/util.h"

#include <mpi.h>
#include <stdbool.h>

enum { POLLS_PER_MPI_PROGRESS = 256 };

/* Decides when a thread next enters the MPI library. */
struct mpi_progress_pace {
    unsigned polls;
    uint64_t due; /* in ticks */
};

extern FAST_THREAD_LOCAL struct mpi_progress_pace mpi_progress_pace;

/* The cheapest clock. Its rate depends on the processor. */
static inline uint64_t mpi_progress_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return clock_ns();
#endif
}

/* Enters the MPI library once, unless another thread is doing so here, and restarts the pace. */
void mpi_progress_now(void);

/* Call this on each poll of a blocking call. */
static inline void mpi_progress_blocking(void)
{
    if (UNLIKELY(++mpi_progress_pace.polls % POLLS_PER_MPI_PROGRESS == 0))
        mpi_progress_now();
}

/* Call this from a call that polls once and returns, such as Test. It reads the clock, because a
 * count of polls cannot show that the program did other work in between. */
static inline void mpi_progress_nonblocking(void)
{
    if (UNLIKELY(mpi_progress_ticks() >= mpi_progress_pace.due))
        mpi_progress_now();
    else
        mpi_progress_blocking();
}

/* A generalized request that stays incomplete until it is closed. */
bool endless_request_open(MPI_Request *request);
void endless_request_close(MPI_Request *request);

/* Frees the request that mpi_progress_now tests. Called when partix stops. */
void mpi_progress_close(void);

#endif
