/* SPDX-License-Identifier: BSD-3-Clause */
/* The ways in which partix starts and stops. The argument names one. */
#include <string.h>

#include "support/library.h"
#include "support/test.h"

static int sent;
static int received;
static MPIX_Request ring[2];

static int init_send(void)
{
    return MPIX_Psend_init(&sent, 1, 1, MPI_INT, (test_rank + 1) % test_size, 0, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &ring[0]);
}

static void open_ring(void)
{
    CHECK_OK(init_send());
    CHECK_OK(MPIX_Precv_init(&received, 1, 1, MPI_INT, (test_rank + test_size - 1) % test_size, 0,
                             MPI_COMM_WORLD, MPI_INFO_NULL, &ring[1]));
}

static void use_and_close_ring(void)
{
    sent++;
    CHECK_OK(MPIX_Startall(2, ring));
    CHECK_OK(MPIX_Pready(0, ring[0]));
    MPI_Status statuses[2];
    CHECK_OK(MPIX_Waitall(2, ring, statuses));
    CHECK_EQ(received, sent);
    CHECK_OK(MPIX_Request_free(&ring[0]));
    CHECK_OK(MPIX_Request_free(&ring[1]));
}

static int clean_up(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    use_and_close_ring();
    return MPI_SUCCESS;
}

/* MPIX_Init and MPIX_Finalize do nothing, and a clean-up callback still finds partix running. */
static void wrapped(void)
{
    int key;
    CHECK_OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL));
    CHECK_OK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
    open_ring();
    if (test_rank == 0) {
        CHECK_OK(MPIX_Init());
        CHECK_OK(MPIX_Finalize());
    }
}

/* The last start has no MPIX_Finalize: MPI_Finalize must do its work. */
static void missed(void)
{
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    for (int start = 0; start < 2; start++) {
        CHECK_OK(MPIX_Finalize());
        CHECK(init_send() != MPI_SUCCESS);
        CHECK_OK(MPIX_Init());
        open_ring();
        use_and_close_ring();
    }
}

int main(int argc, char **argv)
{
    bool miss = argc == 2 && strcmp(argv[1], "missed") == 0;
    CHECK_OK((miss ? UNWRAPPED(PMPI_Init) : MPI_Init)(&argc, &argv));
    CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &test_rank));
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &test_size));
    (miss ? missed : wrapped)();
    CHECK_OK(MPI_Finalize());
    CHECK_EQ(received, miss ? 2 : 1);
    return 0;
}
