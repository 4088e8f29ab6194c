/* SPDX-License-Identifier: BSD-3-Clause */
/* Programs written against MPICH call MPI_Test only once after all partitions have arrived. */
#include "support/test.h"

enum { SENT = 33, RECEIVED = 17, SIZE = SENT * RECEIVED * 16, PAIRS = 40, ROUNDS = 10 };

static void send_round(MPI_Request *request, unsigned char *buffer, int round)
{
    test_fill(buffer, 0, SIZE, round);
    for (int i = 0; i < SENT; i++)
        CHECK_OK(MPI_Pready(i, *request));
    CHECK_OK(MPI_Wait(request, MPI_STATUS_IGNORE));
}

static void receive_round(MPI_Request *request, const unsigned char *buffer, int round)
{
    int flag;
    for (int i = 0; i < RECEIVED; i += flag)
        CHECK_OK(MPI_Parrived(*request, i, &flag));
    CHECK_OK(MPI_Test(request, &flag, MPI_STATUS_IGNORE));
    CHECK(flag);
    CHECK_PAYLOAD(buffer, 0, SIZE, round);
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    unsigned char *buffer = test_alloc(SIZE);
    for (int pair = 0; pair < PAIRS; pair++) {
        MPI_Request request;
        if (test_rank == 0)
            CHECK_OK(MPI_Psend_init(buffer, SENT, SIZE / SENT, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
                                    MPI_INFO_NULL, &request));
        else
            CHECK_OK(MPI_Precv_init(buffer, RECEIVED, SIZE / RECEIVED, MPI_BYTE, 0, 0,
                                    MPI_COMM_WORLD, MPI_INFO_NULL, &request));
        for (int round = 0; round < ROUNDS; round++) {
            CHECK_OK(MPI_Start(&request));
            if (test_rank == 0)
                send_round(&request, buffer, round);
            else
                receive_round(&request, buffer, round);
        }
        CHECK_OK(MPI_Request_free(&request));
    }
    test_free(buffer);
    return test_end();
}
