/* SPDX-License-Identifier: BSD-3-Clause */
/* partix's own UCX context: its settings, and what its transports can do. */
#ifndef PARTIX_TRANSPORT_UCX_H
#define PARTIX_TRANSPORT_UCX_H

#include <stdbool.h>
#include <ucp/api/ucp.h>

/* The longest message that TCP carries in one segment, unless the user has sized those. */
#define TCP_MESSAGE_MOST ((uint64_t)256 * 1024)

struct ucx_traits {
    bool shares_memory; /* the settings allow a shared-memory transport */
    bool fast_network;  /* it has a transport between hosts other than TCP */
    bool unsignalled;   /* a transport's messages never signal the worker's descriptor */
    bool moves_cuda;    /* it can send from and receive into device memory */
};

/* Creates the context and its worker. Call ucx_close after a failure too; the worker may then be
 * NULL. */
ucs_status_t ucx_open(bool several_hosts, ucp_worker_h *worker, struct ucx_traits *traits);
void ucx_close(ucp_worker_h worker);

/* Whether the endpoint's active messages travel by TCP. */
bool ucx_goes_by_tcp(ucp_ep_h endpoint);

/* Keeps UCX from printing the errors of this thread, until the call with false. */
void ucx_mute(bool mute);

#endif
