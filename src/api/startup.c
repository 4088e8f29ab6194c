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

#include "base/mpi_library.h"
#include "base/spelling.h"
#include "core/comm.h"
#include "core/runtime.h"
#include "enqueue/helper.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WARNINGS = 16 };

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

/* Puts this rank's first misspelling that is not among list[0..count) in list[count]. */
static bool find_untold(struct misspelling list[], int count)
{
    for (char **cursor = environ; spelling_next(&cursor, &list[count]);) {
        int match = 0;
        while (strcmp(list[match].name, list[count].name) != 0)
            match++;
        if (match == count)
            return true;
    }
    return false;
}

/* Collective. Ranks may differ in their environment; the lowest that has a name warns of it. */
static void warn_of_misspellings(void)
{
    struct misspelling told[MOST_WARNINGS + 1];
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int count = 0; count <= MOST_WARNINGS; count++) {
        int offer = find_untold(told, count) ? rank : INT_MAX, teller = INT_MAX;
        PMPI_Allreduce(&offer, &teller, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (teller == INT_MAX)
            return;
        PMPI_Bcast(&told[count], sizeof *told, MPI_BYTE, teller, MPI_COMM_WORLD);
        if (rank == teller && count < MOST_WARNINGS)
            (void)fprintf(stderr, "partix: warning: " SPELLING_FORMAT "\n", told[count].name,
                          told[count].nearest);
        else if (rank == teller)
            (void)fputs("partix: warning: there are more such names; see partix-info\n", stderr);
    }
}

int partix_start(const char *call)
{
    if (runtime_running())
        return MPI_SUCCESS;

    warn_of_misspellings();
    int code = runtime_start(call, comm_start(call));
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
    int code = partix_start(__func__);
    started_by_user = code == MPI_SUCCESS;
    return code;
}

int MPIX_Finalize(void)
{
    return started_by_user ? PMPI_Comm_delete_attr(MPI_COMM_SELF, stop_keyval) : MPI_SUCCESS;
}
