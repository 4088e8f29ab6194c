/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Starts and stops partix.
 *
 * partix stops in the delete callback of an attribute of MPI_COMM_SELF, which works from any
 * language binding. MPI_Finalize deletes those attributes before anything else, newest first, so
 * other libraries' clean-up callbacks can still use their partitioned requests. Enqueued messages
 * and their helper thread end earlier, in partix_before_finalize.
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

    /* Keep this library loaded: a plugin that linked it may be unloaded while partix's threads and
     * callbacks are still in use. */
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
    mpi_library_require_compatible();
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
