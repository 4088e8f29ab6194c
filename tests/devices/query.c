/* SPDX-License-Identifier: BSD-3-Clause */
/* Without a GPU, for the reason given as the argument, the query says 0 and calls that need one
 * fail. */
#include "support/test.h"

#include <partix/enqueue.h>

_Static_assert(PARTIX_CUDA_SUPPORT == 0 || PARTIX_CUDA_SUPPORT == 1, "<partix.h> defines it");

int main(int argc, char **argv)
{
    int device = -1;
    CHECK_EQ(partix_query_cuda_support(), 0);
    test_begin(&argc, &argv, MPI_THREAD_MULTIPLE);
    CHECK_EQ(argc, 2);
    CHECK_EQ(partix_query_cuda_support(), 0);
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_ERROR(partix_bind_device(MPI_COMM_WORLD, &device, NULL), MPI_ERR_OTHER,
                PARTIX_CUDA_SUPPORT ? argv[1] : "built without CUDA");
    CHECK_EQ(device, -1);

    MPIX_Request request;
    partix_stream stream = NULL;
    CHECK_ERROR(partix_isend_enqueue(&device, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request,
                                     PARTIX_QUEUE_STREAM, &stream),
                MPI_ERR_OTHER, "there is no GPU");
    test_end();
    return partix_query_cuda_support();
}
