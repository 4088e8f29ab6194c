/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The direct route's calls to CUDA: building a view, and opening and closing a peer's memory.
 *
 * Such a call can wait for running kernels while it keeps others from being launched. So steps run
 * only while no kernel can be waiting for us. The callers of these functions hold no lock.
 */
#ifndef PARTIX_REQUEST_DIRECT_SETUP_H
#define PARTIX_REQUEST_DIRECT_SETUP_H

#include "flags/state.h"

/* Takes the pending steps, if any can be taken. For a caller that is about to start a request. */
void direct_setup_run(void);

/* Waits for a step that another thread is taking. The caller has just told the engine of something
 * that a kernel may wait for, and launches that kernel next. */
void direct_setup_await(void);

/* For Pbuf_prepare: waits, for a limited time, until each pair has its final route. */
void direct_setup_settle(int count, struct partix_request *const requests[]);

/* After a request with a GPU is freed: waits, for a limited time, until the peers have closed the
 * buffers of freed requests. */
void direct_setup_after_free(void);

/* For the progress thread, which holds the engine's lock: has the copier's thread close memory if a
 * peer waits for that. */
void direct_setup_delegate(void);

#endif
