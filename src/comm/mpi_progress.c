/* SPDX-License-Identifier: BSD-3-Clause */
#include "comm/mpi_progress.h"

#include "base/lock.h"
#include "base/running.h"

FAST_THREAD_LOCAL struct mpi_progress_pace mpi_progress_pace;

/* Threads may call partix concurrently at a thread level that forbids concurrent MPI calls. */
static struct lock testing;

/* Testing this request runs the MPI library's whole progress engine. A probe would not: on UCX,
 * Open MPI's probe advances nonblocking collectives on only one call in 100. */
static MPI_Request endless = MPI_REQUEST_NULL;

/* About 10 microseconds. */
static uint64_t interval_ticks(void)
{
#if defined(__x86_64__)
    return 25000;
#elif defined(__aarch64__)
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz / 100000;
#else
    return 10000;
#endif
}

static int no_status(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int no_release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int no_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

bool endless_request_open(MPI_Request *request)
{
    return PMPI_Grequest_start(no_status, no_release, no_cancel, NULL, request) == MPI_SUCCESS;
}

void endless_request_close(MPI_Request *request)
{
    PMPI_Grequest_complete(*request);
    PMPI_Request_free(request);
}

void mpi_progress_now(void)
{
    if (runtime_running() && lock_try(&testing)) {
        int done;
        if (endless != MPI_REQUEST_NULL || endless_request_open(&endless))
            PMPI_Test(&endless, &done, MPI_STATUS_IGNORE);
        lock_drop(&testing);
    }
    mpi_progress_pace = (struct mpi_progress_pace){.due = mpi_progress_ticks() + interval_ticks()};
}

void mpi_progress_close(void)
{
    if (endless != MPI_REQUEST_NULL)
        endless_request_close(&endless);
}
