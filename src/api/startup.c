/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Starts and stops partix.
 *
 * It stops when an attribute of MPI_COMM_SELF is deleted. MPI_Finalize deletes those first of all,
 * newest first, so other libraries' clean-up callbacks can still use their requests, and it works
 * from any language binding.
 */
#include "api/startup.h"

#include <partix.h>

#include "base/error.h"
#include "core/comm.h"
#include "core/runtime.h"

static int stop_keyval = MPI_KEYVAL_INVALID;
static bool started_by_user;

static int stop(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    runtime_stop();
    comm_stop();
    started_by_user = false;
    return PMPI_Comm_free_keyval(&stop_keyval);
}

int partix_start(const char *call)
{
    if (runtime_running())
        return MPI_SUCCESS;

    int code = comm_start(call);
    if (code != MPI_SUCCESS)
        return comm_raise_on(MPI_COMM_WORLD, code);
    code = runtime_start(call);
    if (code != MPI_SUCCESS) {
        comm_stop();
        return comm_raise_on(MPI_COMM_WORLD, code);
    }
    code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop, &stop_keyval, NULL);
    return code != MPI_SUCCESS ? code : PMPI_Comm_set_attr(MPI_COMM_SELF, stop_keyval, NULL);
}

int MPIX_Init(void)
{
    if (runtime_running())
        return MPI_SUCCESS;
    if (!comm_world_exists())
        return comm_raise(NULL, error_code(MPI_ERR_OTHER, __func__,
                                           "partix runs only between MPI_Init and MPI_Finalize"));
    int code = partix_start(__func__);
    started_by_user = code == MPI_SUCCESS;
    return code;
}

int MPIX_Finalize(void)
{
    return started_by_user ? PMPI_Comm_delete_attr(MPI_COMM_SELF, stop_keyval) : MPI_SUCCESS;
}
