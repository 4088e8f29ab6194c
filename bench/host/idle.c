/* SPDX-License-Identifier: BSD-3-Clause */
/* The CPU time that a rank uses while it holds linked requests and Prequests but starts no round.
 */
#include <stdio.h>
#include <unistd.h>

#include "job.h"
#include "support/measure.h"

enum { PARTITIONS = 16, PARTITION_BYTES = 4096, ROUNDS = 100, RECEIVE = 0, SEND = 1 };

/* Of all the threads of this process. */
static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double percent_of_a_core_while_asleep(void)
{
    double start = bench_now();
    double used = cpu_seconds();
    sleep(1);
    return 100 * (cpu_seconds() - used) / (bench_now() - start);
}

int main(int argc, char **argv)
{
    static char buffers[2][PARTITIONS * PARTITION_BYTES];
    MPIX_Request requests[2];
    MPIX_Prequest prequests[2];

    int rank = job_start(&argc, &argv, 2);
    if (argc > 1)
        job_refuse("takes no arguments");
    MPIX_Precv_init(buffers[RECEIVE], PARTITIONS, PARTITION_BYTES, MPI_BYTE, 1 - rank, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &requests[RECEIVE]);
    MPIX_Psend_init(buffers[SEND], PARTITIONS, PARTITION_BYTES, MPI_BYTE, 1 - rank, 0,
                    MPI_COMM_WORLD, MPI_INFO_NULL, &requests[SEND]);
    for (int i = RECEIVE; i <= SEND; i++)
        MPIX_Prequest_create(requests[i], &prequests[i]);

    for (int round = 0; round < ROUNDS; round++) {
        MPIX_Startall(2, requests);
        MPIX_Pready_range(0, PARTITIONS - 1, prequests[SEND]);
        MPIX_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }

    double percent = percent_of_a_core_while_asleep();
    double highest;
    MPI_Reduce(&percent, &highest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("In the second after its last round on the %s route, the busier rank used %.3f%% of "
               "a core\n",
               partix_request_route(requests[SEND]), highest);

    for (int i = RECEIVE; i <= SEND; i++) {
        MPIX_Prequest_free(&prequests[i]);
        MPIX_Request_free(&requests[i]);
    }
    MPI_Finalize();
    return 0;
}
