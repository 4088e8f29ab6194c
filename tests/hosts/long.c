/* SPDX-License-Identifier: BSD-3-Clause */
/* Long ranges between two hosts are put into their buffer, and not reassembled by UCX. */
#include "faults/caller.h"
#include "support/interpose.h"
#include "support/side.h"

#include <stdatomic.h>
#include <string.h>
#include <ucp/api/ucp.h>

enum { PARTITIONS = 2, SIZE = PARTITIONS * 9000001, ROUNDS = 2 };

static atomic_size_t fetched;
static bool puts_chosen;

ucs_status_t ucp_config_modify(ucp_config_t *config, const char *name, const char *value)
{
    puts_chosen |= strcmp(name, "RNDV_SCHEME") == 0 && strcmp(value, "put_zcopy") == 0;
    return NEXT(ucp_config_modify)(config, name, value);
}

ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
                                      size_t count, const ucp_request_param_t *param)
{
    fetched += CALLED_BY_PARTIX() ? count : 0;
    return NEXT(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, param);
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    CHECK(puts_chosen);
    int peer = 1 - test_rank, tag = side_new_tag();
    struct side in = side_recv(PARTITIONS, SIZE, peer, tag, MPI_COMM_WORLD);
    struct side out = side_send(PARTITIONS, SIZE, peer, tag, MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        side_start(&in);
        side_start(&out);
        side_mark_all(&out, 2 * round + test_rank);
        side_finish(&in, 2 * round + peer);
        side_finish(&out, 2 * round + test_rank);
    }
    CHECK_EQ(fetched, (size_t)ROUNDS * SIZE);
    side_close(&in);
    side_close(&out);
    test_end();
    return 0;
}
