/* SPDX-License-Identifier: BSD-3-Clause */
/* Once UCX has device memory, no thread enters it in a mode that could invalidate a capture. This
 * program watches the polls of a round in which nothing moves. */
#include "gpu/kernels.h"
#include "support/interpose.h"

#include <pthread.h>
#include <stdatomic.h>
#include <ucp/api/ucp.h>

enum { BYTES = 1 << 20 };

static ucp_worker_h ours;
static pthread_t caller;
static atomic_bool watching;
static atomic_int polls[2]; /* by the progress thread, and by the caller */

static enum cudaStreamCaptureMode capture_mode(void)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    CHECK_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    CHECK_CUDA(cudaThreadExchangeStreamCaptureMode(&(enum cudaStreamCaptureMode){mode}));
    return mode;
}

INTERPOSE ucs_status_t ucp_worker_get_efd(ucp_worker_h worker, int *fd)
{
    ours = worker;
    return NEXT(ucp_worker_get_efd)(worker, fd);
}

INTERPOSE unsigned ucp_worker_progress(ucp_worker_h worker)
{
    if (watching && worker == ours) {
        CHECK_EQ(capture_mode(), cudaStreamCaptureModeRelaxed);
        polls[pthread_equal(pthread_self(), caller) != 0]++;
    }
    return NEXT(ucp_worker_progress)(worker);
}

int main(int argc, char **argv)
{
    static char out[BYTES];
    void *in;
    MPIX_Request requests[2];
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    caller = pthread_self();
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_CUDA(cudaMalloc(&in, BYTES));
    CHECK_OK(
        MPIX_Precv_init(in, 1, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]));
    CHECK_OK(MPIX_Psend_init(out, 1, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                             &requests[1]));

    /* The first round starts before there is a route, and so goes through staging. */
    CHECK_OK(MPIX_Startall(2, requests));
    CHECK_OK(MPIX_Pready(0, requests[1]));
    CHECK_OK(MPIX_Waitall(2, requests, MPI_STATUSES_IGNORE));

    CHECK_OK(MPIX_Start(&requests[0]));
    watching = true;
    for (int partition, flag; polls[0] < 10 || polls[1] < 10; test_sleep_us(1000))
        CHECK_OK(MPIX_Parrived_any(requests[0], &partition, &flag));
    watching = false;
    CHECK_EQ(capture_mode(), cudaStreamCaptureModeGlobal);

    CHECK_OK(MPIX_Request_free(&requests[1]));
    CHECK_ERROR(MPIX_Wait(&requests[0], MPI_STATUS_IGNORE), MPI_ERR_OTHER, "freed");
    CHECK_OK(MPIX_Request_free(&requests[0]));
    CHECK_CUDA(cudaFree(in));
    return test_end();
}
