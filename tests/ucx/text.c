/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the names of the facts that partix reads from the text on standard input. */
#include "transport/ucx_text.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
    static const char *const names[UCX_FACTS] = {[UCX_TLS_IS_ALL] = "all",
                                                 [UCX_RNDV_SCHEME_AUTO] = "auto",
                                                 [UCX_HAS_TCP] = "tcp",
                                                 [UCX_HAS_POSIX] = "posix",
                                                 [UCX_HAS_KNEM] = "knem",
                                                 [UCX_HAS_INFINIBAND] = "infiniband",
                                                 [UCX_HAS_SHARED_MEMORY] = "shared",
                                                 [UCX_HAS_FAST_NETWORK] = "fast",
                                                 [UCX_HAS_RDMA_OR_GPU] = "rdma-or-gpu",
                                                 [UCX_HAS_UNSIGNALLED] = "unsignalled",
                                                 [UCX_SENDS_BY_TCP] = "by-tcp"};
    static char text[1 << 16], copy[sizeof text];
    if (fread(text, 1, sizeof text - 1, stdin) == 0)
        return 1;
    for (int fact = 0; fact < UCX_FACTS; fact++) {
        if (ucx_text_shows(memcpy(copy, text, sizeof text), (enum ucx_fact)fact))
            printf("%s ", names[fact]);
    }
    return 0;
}
