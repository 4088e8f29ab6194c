/* SPDX-License-Identifier: BSD-3-Clause */
/* A message for device memory that fits no staging, on a host that refuses process_vm_readv. UCX
 * aborts if it is given a rendezvous then. */
#include "faults/hardship.h"
#include "gpu/kernels.h"
#include "support/side.h"

#include <string.h>

enum { PARTITIONS = 4, BYTES = 6 << 20 };

int main(int argc, char **argv)
{
    const struct hardship *hardship = hardship_named("no-copies");
    hardship->prepare();
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    hardship->impose();

    unsigned char *host = test_alloc_kind(BYTES, TEST_MALLOC);
    void *device;
    CHECK_CUDA(cudaMalloc(&device, BYTES));
    struct side side =
        side_over(test_rank == 0 ? host : device, PARTITIONS, BYTES, 0, MPI_INFO_NULL);
    /* This keeps device memory from UCX, so both ends of the transfer are on the host. */
    MPIX_Prequest prequest;
    CHECK_OK(MPIX_Prequest_create(side.request, &prequest));
    for (int round = 1; round <= 3; round++) {
        side_start(&side);
        if (side.sends)
            side_mark_all(&side, round);
        CHECK_OK(MPIX_Wait(&side.request, MPI_STATUS_IGNORE));
        if (!side.sends)
            CHECK_CUDA(cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost));
        CHECK_PAYLOAD(host, 0, BYTES, round);
    }
    CHECK(strcmp(partix_request_route(side.request), "network") == 0);

    CHECK_OK(MPIX_Request_free(&side.request));
    CHECK_CUDA(cudaFree(device));
    test_free(host);
    return test_end();
}
