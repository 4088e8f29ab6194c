/* SPDX-License-Identifier: BSD-3-Clause */
/* Binds the ranks, and checks the outcome through the CUDA runtime. Rank 0 prints each rank's
 * device and its lowest sharer, or the error. With an argument, partix is left to report sharing.
 */
#include "gpu/kernels.h"

#include <stdio.h>

/* Only the emulator has it. */
__attribute__((weak)) int emulator_contexts(void);

static void check_contexts(int count)
{
    if (emulator_contexts)
        CHECK_EQ(emulator_contexts(), count);
}

static int lowest_sharer(MPI_Comm sharers)
{
    int lowest;
    MPIX_Request request;
    CHECK_OK(MPI_Allreduce(&test_rank, &lowest, 1, MPI_INT, MPI_MIN, sharers));
    CHECK_OK(MPIX_Psend_init(&lowest, 1, 1, MPI_INT, MPI_PROC_NULL, 0, sharers, MPI_INFO_NULL,
                             &request));
    CHECK_OK(MPIX_Request_free(&request));
    CHECK_OK(MPI_Comm_free(&sharers));
    return lowest;
}

static void print_error(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length, error_class;
    CHECK_OK(MPI_Error_class(code, &error_class));
    CHECK_OK(MPI_Error_string(code, text, &length));
    printf("rank %d: %s: %s\n", test_rank, error_class == MPI_ERR_ARG ? "bad list" : "error", text);
}

static void print_binding(int device, int lowest)
{
    enum { RANKS_MOST = 64 };
    int all[RANKS_MOST][2];
    CHECK(test_size <= RANKS_MOST);
    CHECK_OK(MPI_Gather((int[]){device, lowest}, 2, MPI_INT, all, 2, MPI_INT, 0, MPI_COMM_WORLD));
    if (test_rank > 0)
        return;
    printf("bound:");
    for (int rank = 0; rank < test_size; rank++)
        printf(" %d/%d", all[rank][0], all[rank][1]);
    printf(".\n");
}

int main(int argc, char **argv)
{
    int supported = partix_query_cuda_support(), device = -1, current;
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    check_contexts(0);
    if (!supported && !emulator_contexts)
        test_skip("no GPU");
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    CHECK_ERROR(partix_bind_device(MPI_COMM_NULL, NULL, NULL), MPI_ERR_COMM, "intracommunicator");

    MPI_Comm sharers = MPI_COMM_NULL;
    int code = partix_bind_device(MPI_COMM_WORLD, &device, argc > 1 ? NULL : &sharers);
    if (code == MPI_SUCCESS) {
        CHECK(supported);
        CHECK_CUDA(cudaGetDevice(&current));
        CHECK_EQ(current, device);
        check_contexts(1);
        print_binding(device, argc > 1 ? test_rank : lowest_sharer(sharers));
    } else {
        CHECK(device == -1 && sharers == MPI_COMM_NULL);
        print_error(code);
    }
    test_end();
    return code != MPI_SUCCESS && !emulator_contexts;
}
