/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank connects only to ranks that it has pairs with, and closes its UCX context. */
#include "support/interpose.h"
#include "support/side.h"

#include <stdatomic.h>
#include <string.h>
#include <ucp/api/ucp.h>

static atomic_int endpoints, contexts;

/* The MPI library makes the same calls. */
static bool is_in_partix(const void *code)
{
    Dl_info object;
    return dladdr(code, &object) && strstr(object.dli_fname, "libpartix");
}

#define CALLED_BY_PARTIX() is_in_partix(__builtin_return_address(0))

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    endpoints += CALLED_BY_PARTIX();
    return NEXT(ucp_ep_create)(worker, params, ep_p);
}

/* UCX keeps a list of its contexts, so LeakSanitizer would not see one left open. */
ucs_status_t ucp_init_version(unsigned api_major_version, unsigned api_minor_version,
                              const ucp_params_t *params, const ucp_config_t *config,
                              ucp_context_h *context_p)
{
    contexts += CALLED_BY_PARTIX();
    return NEXT(ucp_init_version)(api_major_version, api_minor_version, params, config, context_p);
}

void ucp_cleanup(ucp_context_h context_p)
{
    contexts -= CALLED_BY_PARTIX();
    NEXT(ucp_cleanup)(context_p);
}

/* Rank 0 sends to ranks 1 and 2, twice to each. The others have no pair. */
int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    CHECK_EQ(endpoints, 0);
    CHECK_EQ(contexts, 1);
    test_barrier();
    for (int pair = 0; pair < 4; pair++) {
        int receiver = 1 + pair % 2;
        if (test_rank == 0 || test_rank == receiver) {
            struct side side = test_rank == 0 ? side_send(2, 64, receiver, 0, MPI_COMM_WORLD)
                                              : side_recv(2, 64, 0, 0, MPI_COMM_WORLD);
            side_round(&side, pair);
            side_close(&side);
        }
    }
    int status = test_end();
    CHECK_EQ(endpoints, test_rank == 0 ? 2 : test_rank <= 2);
    CHECK_EQ(contexts, 0);
    return status;
}
