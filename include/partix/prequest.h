/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Calls on an MPIX_Prequest, for kernels and CPU threads. Include <partix.h>, not this file.
 *
 * Each call has up to three forms. The plain form is made by one thread. The _warp form is made by
 * all threads of a warp, and the _block form by all threads of a block, with equal arguments and
 * where __syncwarp() or __syncthreads() would be legal. In those two the callers share the copying
 * of a payload in device memory, and all get the same result. On the CPU each thread is a warp and
 * a block of its own, so one __host__ __device__ function serves both.
 *
 * What Pready publishes. It is a release at system scope: it publishes the caller's own earlier
 * writes, and those that the caller has synchronised with. So when one thread marks what its block
 * wrote, the block calls __syncthreads() first. The _warp and _block forms synchronise by
 * themselves and publish the writes of all their callers. Pcontribute does so for all contributors.
 *
 * What Parrived guarantees. A true flag is an acquire at system scope for the caller, and in the
 * _warp and _block forms for all callers. Other threads must synchronise with a caller before they
 * read. Do not read the buffer through __ldg() or a const __restrict__ pointer in the same kernel.
 *
 * When a buffer may be reused. A marked partition must not change until its round has completed: in
 * MPIX_Wait or MPIX_Test, after MPIX_Pwait_enqueue in a stream, or in MPIX_Pnext_round. The
 * receiver may use an arrived partition until the next round starts.
 *
 * When the next round may start. MPIX_Wait waits for the message, not for the callers. On a send,
 * the host may start again at once: a mark that has not returned yet does no harm. On a receive,
 * all polls must have returned and all readers be done first, so synchronise with their kernel or
 * enqueue the start behind it. A stream or a kernel starts a round only after all calls of the
 * previous round have returned. Free a request and its buffer only after that too.
 *
 * Errors. Misuse returns an MPI error class and fails the request: every Parrived turns true, every
 * wait returns, and the host's Wait reports the cause on both ranks.
 */
#ifndef PARTIX_PREQUEST_H
#define PARTIX_PREQUEST_H

#include <partix/detail/handle.h>

PARTIX_INLINE int MPIX_Pready_warp(int partition, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, 1, PARTIX_WARP, partix_copy_narrow);
}

PARTIX_INLINE int MPIX_Pready_block(int partition, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, 1, PARTIX_BLOCK, partix_copy_narrow);
}

/* Marks a partition that `contributors` callers fill together. Each makes this call once per round,
 * and the last one marks the partition. They are all in kernels, or all on the CPU. */
PARTIX_INLINE int MPIX_Pcontribute(int partition, int contributors, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, contributors, PARTIX_THREAD,
                       partix_copy_narrow);
}

PARTIX_INLINE int MPIX_Pcontribute_warp(int partition, int contributors, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, contributors, PARTIX_WARP,
                       partix_copy_narrow);
}

PARTIX_INLINE int MPIX_Pcontribute_block(int partition, int contributors, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, contributors, PARTIX_BLOCK,
                       partix_copy_narrow);
}

PARTIX_INLINE int MPIX_Parrived_warp(MPIX_Prequest prequest, int partition, int *flag)
{
    return partix_poll(partix_view_of(prequest), partition, flag, PARTIX_WARP);
}

PARTIX_INLINE int MPIX_Parrived_block(MPIX_Prequest prequest, int partition, int *flag)
{
    return partix_poll(partix_view_of(prequest), partition, flag, PARTIX_BLOCK);
}

/* Waits until the partition has arrived. */
PARTIX_INLINE int MPIX_Parrived_wait(MPIX_Prequest prequest, int partition)
{
    return partix_await(partix_view_of(prequest), partition, PARTIX_THREAD);
}

PARTIX_INLINE int MPIX_Parrived_wait_warp(MPIX_Prequest prequest, int partition)
{
    return partix_await(partix_view_of(prequest), partition, PARTIX_WARP);
}

PARTIX_INLINE int MPIX_Parrived_wait_block(MPIX_Prequest prequest, int partition)
{
    return partix_await(partix_view_of(prequest), partition, PARTIX_BLOCK);
}

/* Completes the current round, waiting as MPIX_Wait does, and starts the next. One thread, warp or
 * block calls it per round. The host starts the first round, and completes the last one after the
 * caller's final MPIX_Pnext_round has returned. */
PARTIX_INLINE int MPIX_Pnext_round(MPIX_Prequest prequest)
{
    return partix_next_round(partix_view_of(prequest), PARTIX_THREAD);
}

PARTIX_INLINE int MPIX_Pnext_round_warp(MPIX_Prequest prequest)
{
    return partix_next_round(partix_view_of(prequest), PARTIX_WARP);
}

PARTIX_INLINE int MPIX_Pnext_round_block(MPIX_Prequest prequest)
{
    return partix_next_round(partix_view_of(prequest), PARTIX_BLOCK);
}

/* MPIX_Pnext_round on each of several requests, in no fixed order. The _warp and _block forms
 * handle up to 32 at once. The call returns at the first error; the other requests may or may not
 * have started again. */
PARTIX_INLINE int MPIX_Pnext_round_all(int count, const MPIX_Prequest prequests[])
{
    return partix_next_rounds(count, prequests, PARTIX_THREAD);
}

PARTIX_INLINE int MPIX_Pnext_round_all_warp(int count, const MPIX_Prequest prequests[])
{
    return partix_next_rounds(count, prequests, PARTIX_WARP);
}

PARTIX_INLINE int MPIX_Pnext_round_all_block(int count, const MPIX_Prequest prequests[])
{
    return partix_next_rounds(count, prequests, PARTIX_BLOCK);
}

#ifdef __CUDACC__
#define MPIX_Prequest_create partix_prequest_create_cuda
#endif

/* MPIX_Pready, MPIX_Pready_range, MPIX_Pready_list and MPIX_Parrived, overloaded on the type of the
 * handle. */
#include <partix/detail/overloads.h>

#endif
