/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank connects only to ranks that it has pairs with. */
#include "support/side.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <ucp/api/ucp.h>

static atomic_int endpoints;

/* Counts partix's calls, and not those of the MPI library. */
ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libpartix"))
        endpoints++;
    __typeof__(ucp_ep_create) *create = dlsym(RTLD_NEXT, "ucp_ep_create");
    return create(worker, params, ep_p);
}

/* Rank 0 sends to ranks 1 and 2, twice to each. The others have no pair. */
int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    CHECK_EQ(endpoints, 0);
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
    return status;
}
