/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reads facts from the text that UCX prints. UCX 1.13 has no query for its settings or transports.
 * A change of format would read as "no", so tests/ucx checks this on the output of each version.
 */
#ifndef PARTIX_TRANSPORT_UCX_TEXT_H
#define PARTIX_TRANSPORT_UCX_TEXT_H

#include <stdbool.h>

enum ucx_fact {
    /* From ucp_config_print. */
    UCX_TLS_IS_ALL,       /* the user has not chosen transports */
    UCX_RNDV_SCHEME_AUTO, /* nor a rendezvous scheme */

    /* From ucp_context_print_info: the transports that the context has. */
    UCX_HAS_TCP,
    UCX_HAS_POSIX,
    UCX_HAS_KNEM,
    UCX_HAS_INFINIBAND,
    UCX_HAS_SHARED_MEMORY,
    UCX_HAS_FAST_NETWORK, /* a transport between hosts other than TCP */
    UCX_HAS_RDMA_OR_GPU,  /* any but TCP and those within one host's memory */
    UCX_HAS_UNSIGNALLED,  /* a transport whose messages never signal the worker's descriptor */

    /* From ucp_ep_print_info. */
    UCX_SENDS_BY_TCP,

    UCX_FACTS
};

/* It overwrites the text. */
bool ucx_text_shows(char *text, enum ucx_fact fact);

#endif
