/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranks 0 and 1 share a host, and rank 2 is on another. Only rank 2 is told that the MPI library
 * has a faster network than UCX. The standard names must leave just the remote pairs to that
 * library. */
#include "support/side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void pair_up(int sender, int receiver, bool by_partix)
{
    if (test_rank != sender && test_rank != receiver)
        return;
    struct side side = (test_rank == sender ? side_send : side_recv)(
        4, 4000, sender + receiver - test_rank, 0, MPI_COMM_WORLD);
    CHECK_EQ(native_request(side.request) != MPIX_REQUEST_NULL, by_partix);
    side_round(&side, 1);
    side_close(&side);
}

/* Returns the number of warnings that two MPIX_ requests to the peer draw. */
static int count_warnings(int peer)
{
    FILE *log = tmpfile();
    int before = dup(STDERR_FILENO), warnings = 0;
    CHECK(log && dup2(fileno(log), STDERR_FILENO) >= 0);
    for (int i = 0; i < 2; i++) {
        MPIX_Request request;
        CHECK_OK(MPIX_Psend_init(&peer, 1, 1, MPI_INT, peer, 9, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &request));
        CHECK_OK(MPIX_Request_free(&request));
    }
    CHECK(dup2(before, STDERR_FILENO) >= 0 && fseek(log, 0, SEEK_SET) == 0);
    for (char line[200]; fgets(line, sizeof line, log);)
        warnings += strstr(line, "by TCP") != NULL;
    fclose(log);
    return warnings;
}

int main(int argc, char **argv)
{
    char host[16] = "";
    CHECK_EQ(gethostname(host, sizeof host - 1), 0);
    CHECK_EQ(setenv("PARTIX_TCP_PAIRS", strcmp(host, "host2") == 0 ? "library" : "partix", 1), 0);
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    pair_up(0, 1, true);
    pair_up(0, 2, false);
    pair_up(2, 1, false);
    CHECK_EQ(count_warnings(1), test_rank == 2);
    CHECK_EQ(count_warnings(2), test_rank != 2);
    return test_end();
}
