/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Starts and stops partix.
 *
 * It stops when an attribute of MPI_COMM_SELF is deleted. MPI_Finalize deletes those first of all,
 * newest first, so other libraries' clean-up callbacks can still use their partitioned requests,
 * and it works from any language binding. Enqueued messages end before that, with their thread.
 */
#include "api/startup.h"

#include <partix.h>

#include "api/runtime.h"
#include "base/loader.h"
#include "base/mpi_library.h"
#include "comm/comm.h"
#include "enqueue/helper.h"

#include <stdio.h>

static int stop_keyval = MPI_KEYVAL_INVALID;
static bool started_by_user, finalizing;

static int stop(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    enqueue_stop();
    runtime_stop();
    comm_stop();
    started_by_user = false;
    return PMPI_Comm_free_keyval(&stop_keyval);
}

int partix_start(const char *call, bool with_mpi_init)
{
    if (runtime_running())
        return MPI_SUCCESS;

    /* A plugin may hold partix, whose threads and callbacks outlive it. */
    loader_pin(&stop_keyval);
    int code = runtime_start(call, comm_start(call), with_mpi_init);
    if (code != MPI_SUCCESS) {
        comm_stop();
        return comm_raise_on(MPI_COMM_WORLD, code);
    }
    code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop, &stop_keyval, NULL);
    return code != MPI_SUCCESS ? code : PMPI_Comm_set_attr(MPI_COMM_SELF, stop_keyval, NULL);
}

void partix_before_finalize(void)
{
    if (runtime_running())
        enqueue_stop();
    finalizing = true;
}

bool partix_finalizing(void)
{
    return finalizing;
}

int MPIX_Init(void)
{
    if (runtime_running())
        return MPI_SUCCESS;
    mpi_library_require_fit();
    if (!comm_world_exists()) {
        /* MPI can neither make an error code now, nor call a handler. */
        (void)fputs("partix: MPIX_Init: partix runs only between MPI_Init and MPI_Finalize\n",
                    stderr);
        return MPI_ERR_OTHER;
    }
    int code = partix_start(__func__, false);
    started_by_user = code == MPI_SUCCESS;
    return code;
}

int MPIX_Finalize(void)
{
    return started_by_user ? PMPI_Comm_delete_attr(MPI_COMM_SELF, stop_keyval) : MPI_SUCCESS;
}
