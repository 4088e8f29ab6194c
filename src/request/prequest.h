/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates a request's flag state and its view for kernels. These calls use CUDA, so they run on the
 * application's thread, without the engine's lock. */
#ifndef PARTIX_REQUEST_PREQUEST_H
#define PARTIX_REQUEST_PREQUEST_H

#include "flags/state.h"

/* Gives a new request flag state if its buffer is in device memory. Returns false on failure. */
bool prequest_for_payload(struct partix_request *request, struct failure *failure);

/* Returns the request's flag state, created if need be, with a view for kernels if a GPU is in use.
 * `for_cuda` initialises CUDA first. On failure, returns NULL and fills in `failure`. */
struct flag_state *prequest_create(struct partix_request *request, bool for_cuda,
                                   struct failure *failure);

/* Builds a view for the direct path, for a request that has no Prequest, or says why not in
 * `refusal`. Returns false, and does nothing, while another thread creates a Prequest. */
bool prequest_add_view(struct flag_state *state, struct text *refusal);

/* Waits for the request's enqueued marks to finish. Call it before freeing a request with a GPU. */
void prequest_before_free(struct flag_state *state);

#endif
