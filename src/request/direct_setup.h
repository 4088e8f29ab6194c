/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The CUDA calls that set up and tear down the direct path. A "step" is one such job: building a
 * view, or opening or closing a peer's memory. gpu/direct.c decides which steps are pending.
 *
 * These CUDA calls can wait for running kernels while they block new launches. So steps run only
 * while no kernel can be waiting for partix. Callers hold no lock, except where stated.
 */
#ifndef PARTIX_REQUEST_DIRECT_SETUP_H
#define PARTIX_REQUEST_DIRECT_SETUP_H

#include "flags/state.h"

/* Runs the pending steps, unless a kernel may be waiting. Called just before a request is
 * started. */
void direct_setup_run(void);

/* Waits until no other thread is running a step. Call it after telling the engine of something that
 * a kernel may wait for, and before launching that kernel. */
void direct_setup_await(void);

/* For Pbuf_prepare: waits, for a limited time, until each pair has its final route. */
void direct_setup_settle(int count, struct partix_request *const requests[]);

/* After a request with a GPU is freed: waits, for a limited time, until the peers have closed the
 * buffers of freed requests. */
void direct_setup_after_free(void);

/* Asks the GPU worker to close imported memory, if a peer is waiting for that. The progress thread
 * calls this under the engine's lock. */
void direct_setup_delegate(void);

#endif
