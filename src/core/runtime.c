/* SPDX-License-Identifier: BSD-3-Clause */
#include "core/runtime.h"

#include "base/error.h"
#include "base/shm.h"
#include "base/util.h"
#include "core/copier.h"
#include "core/engine.h"
#include "core/inspection.h"
#include "core/liveness.h"
#include "core/progress.h"
#include "core/watchdog.h"
#include "inspect/trace.h"
#include "route/wire.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static MPI_Comm world = MPI_COMM_NULL, alone = MPI_COMM_NULL;
static atomic_bool running;

bool runtime_running(void)
{
    return running;
}

/* Collective. If any rank has a cause, all get that of the lowest one. */
static bool all_fine(char *cause)
{
    int rank, ranks, first;
    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &ranks);
    rank = *cause ? rank : ranks;
    PMPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, world);
    if (first < ranks)
        PMPI_Bcast(cause, CAUSE_SIZE, MPI_CHAR, first, world);
    return first == ranks;
}

/* A child has no progress thread, and shares the parent's connections. Its clean-up code may free
 * requests, which must then touch neither. */
static void stop_in_child(void)
{
    running = false;
}

static bool open_all(MPI_Comm host, char *cause)
{
    int ranks, ranks_here;
    PMPI_Comm_size(world, &ranks);
    PMPI_Comm_size(host, &ranks_here);
    if (!*cause && settings_read(cause, CAUSE_SIZE))
        wire_open(ranks_here < ranks, cause, CAUSE_SIZE);
    if (!all_fine(cause))
        return false;
    if (!wire_connect(world)) {
        (void)snprintf(cause, CAUSE_SIZE, "out of memory for the ranks' addresses");
        return false;
    }
    inspection_open(world, cause, CAUSE_SIZE);
    /* Programs written for MPIPCL mark from many threads at MPI_THREAD_SERIALIZED. */
    int level;
    PMPI_Query_thread(&level);
    engine_open(level >= MPI_THREAD_SERIALIZED || inspection_needs_guards());

    struct placement placement = placement_choose(world, host);
    copier_open(&engine_lock, &placement.cpus);
    int error = progress_start(&placement);
    if (error)
        (void)snprintf(cause, CAUSE_SIZE, "cannot start the progress thread: %s", strerror(error));
    error = watchdog_start(&placement.cpus);
    if (error)
        (void)snprintf(cause, CAUSE_SIZE, "cannot start the watchdog: %s", strerror(error));
    return all_fine(cause);
}

int runtime_start(const char *call, int so_far)
{
    /* Unlike a duplicate, this copies none of the user's attributes. */
    int code = PMPI_Comm_split(MPI_COMM_WORLD, 0, 0, &world);
    if (code != MPI_SUCCESS)
        return code;
    PMPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    char cause[CAUSE_SIZE] = "";
    if (so_far != MPI_SUCCESS)
        (void)snprintf(cause, CAUSE_SIZE, "out of memory for the communicators' records");
    MPI_Comm host;
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    bool opened = open_all(host, cause);
    PMPI_Comm_free(&host);
    if (opened) {
        PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone);
        PMPI_Comm_set_errhandler(alone, MPI_ERRORS_RETURN);
        running = true;
        pthread_atfork(NULL, NULL, stop_in_child);
        return MPI_SUCCESS;
    }
    watchdog_stop();
    progress_stop();
    trace_close();
    wire_close();
    PMPI_Comm_free(&world);
    return error_code(MPI_ERR_OTHER, call, "partix did not start: %s", cause);
}

/* MPI has no query for this, but packing nothing fails just when the type is not committed. */
bool runtime_type_is_committed(MPI_Datatype type)
{
    char byte = 0;
    int position = 0;
    return PMPI_Pack(&byte, 0, type, &byte, 0, &position, alone) == MPI_SUCCESS;
}

void runtime_progress_mpi(void)
{
    /* Callers may overlap at a thread level at which MPI calls may not. */
    static struct lock probing;
    static FAST_THREAD_LOCAL unsigned calls;
    if (++calls % 256 == 0 && lock_try(&probing)) {
        int found;
        PMPI_Iprobe(MPI_ANY_SOURCE, 0, world, &found, MPI_STATUS_IGNORE);
        lock_drop(&probing);
    }
}

void runtime_stop(void)
{
    if (!running)
        return;
    lock_take(&engine_lock);
    liveness_leave();
    progress_leave();

    /* Until every rank is here, peers may still need this rank's progress thread. */
    MPI_Request barrier;
    PMPI_Ibarrier(world, &barrier);
    for (int done = 0; !done; sched_yield()) {
        PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        progress_pause();
    }
    running = false;
    watchdog_stop();
    progress_stop();
    copier_close();
    wire_drain(world);
    engine_close();
    trace_write();
    trace_close();
    PMPI_Comm_free(&alone);
    wire_close();
    network_close();
    shm_trim();
    PMPI_Comm_free(&world);
}
