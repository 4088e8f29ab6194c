/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives requests their triggers, and does what that needs of CUDA on the application's thread. */
#ifndef PARTIX_REQUEST_PREQUEST_H
#define PARTIX_REQUEST_PREQUEST_H

#include "flags/state.h"

/* Gives a new request a trigger if its payload is in device memory. */
bool prequest_for_payload(struct partix_request *request, struct failure *failure);

/* The request's trigger, with a view for kernels if they can use one. `for_cuda` initialises CUDA
 * to that end. On failure, returns NULL and fills in `failure`. */
struct flag_state *prequest_create(struct partix_request *request, bool for_cuda,
                                   struct failure *failure);

/* Builds a view for the direct route, for a request that has no Prequest, or says why not in
 * `refusal`. Returns false, and does nothing, while another thread creates a Prequest. */
bool prequest_add_view(struct flag_state *state, struct text *refusal);

/* Before a request with a GPU is freed. */
void prequest_before_free(struct flag_state *state);

#endif
