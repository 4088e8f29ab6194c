/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens partix's subsystems in order at start-up, and closes them at shutdown. */
#include "api/runtime.h"

#include "base/collective.h"
#include "base/error.h"
#include "base/shm.h"
#include "base/spelling.h"
#include "base/util.h"
#include "comm/mpi_progress.h"
#include "comm/world.h"
#include "datatype/commit.h"
#include "gpu/worker.h"
#include "progress/engine.h"
#include "progress/liveness.h"
#include "progress/thread.h"
#include "request/direct_setup.h"
#include "trace/diagnostics.h"
#include "trace/trace.h"
#include "transport/transport.h"
#include "watchdog/watchdog.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WARNINGS = 16 };

static MPI_Comm world = MPI_COMM_NULL; /* partix's private copy of MPI_COMM_WORLD */

/* Collective. Returns whether `cause`, an error text, is empty on every rank. If not, every rank
 * gets the text of the lowest rank that has one. */
static bool all_succeeded(char *cause)
{
    int rank, ranks;
    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &ranks);
    int64_t first = *cause ? rank : ranks;
    collective_min(&first, 1, world);
    if (first < ranks)
        PMPI_Bcast(cause, CAUSE_SIZE, MPI_CHAR, (int)first, world);
    return first == ranks;
}

/* Puts this rank's first misspelling that is not among list[0..count) in list[count]. */
static bool find_unreported(struct misspelling list[], int count)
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

/* Collective. Ranks may have different environments, so each misspelt variable is reported once, by
 * the lowest rank that has it. */
static void warn_of_misspellings(void)
{
    struct misspelling reported[MAX_WARNINGS + 1];
    int rank;
    PMPI_Comm_rank(world, &rank);
    for (int count = 0; count <= MAX_WARNINGS; count++) {
        int64_t reporter = find_unreported(reported, count) ? rank : INT_MAX;
        collective_min(&reporter, 1, world);
        if (reporter == INT_MAX)
            return;
        PMPI_Bcast(&reported[count], sizeof *reported, MPI_BYTE, (int)reporter, world);
        if (rank == reporter && count < MAX_WARNINGS)
            (void)fprintf(stderr, "partix: warning: " SPELLING_FORMAT "\n", reported[count].name,
                          reported[count].nearest);
        else if (rank == reporter)
            (void)fputs("partix: warning: there are more such names; see partix-info\n", stderr);
    }
}

/* A forked child has no progress thread, and shares the parent's connections. The child's clean-up
 * code may free requests, and must then use neither the thread nor the connections. */
static void stop_in_child(void)
{
    runtime_is_running = false;
}

static bool open_all(struct rank_place places[], char *cause)
{
    transport_open(placement_gather(world, places), cause, CAUSE_SIZE);
    if (!all_succeeded(cause))
        return false;
    if (!transport_connect(world)) {
        (void)snprintf(cause, CAUSE_SIZE, "out of memory for the ranks' addresses");
        return false;
    }
    diagnostics_open(world, cause, CAUSE_SIZE);
    /* Programs written for MPIPCL mark from many threads at MPI_THREAD_SERIALIZED. */
    int level;
    PMPI_Query_thread(&level);
    engine_open(level >= MPI_THREAD_SERIALIZED || diagnostics_needs_guards());

    struct placement placement = placement_choose(world, places);
    gpu_worker_open(&engine_lock, &placement.cpus);
    int error = progress_start(&placement, direct_setup_delegate);
    if (error)
        (void)snprintf(cause, CAUSE_SIZE, "cannot start the progress thread: %s", strerror(error));
    error = watchdog_start(&placement.cpus);
    if (error)
        (void)snprintf(cause, CAUSE_SIZE, "cannot start the watchdog: %s", strerror(error));
    return all_succeeded(cause);
}

int runtime_start(const char *call, int so_far, bool with_mpi_init)
{
    char cause[CAUSE_SIZE] = "";
    settings_read(cause, sizeof cause);
    /* The timeout applies only in MPI_Init, which brings all ranks here at about the same time. */
    int code = with_mpi_init ? world_open(settings.start_timeout_ns, &world)
                             : world_open_collectively(&world);
    if (code != MPI_SUCCESS)
        return code;
    PMPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    warn_of_misspellings();

    int ranks;
    PMPI_Comm_size(world, &ranks);
    struct rank_place *places = calloc((size_t)ranks, sizeof *places);
    if (so_far != MPI_SUCCESS || !places)
        (void)snprintf(cause, CAUSE_SIZE, "out of memory for the communicators' records");
    bool opened = all_succeeded(cause) && open_all(places, cause);
    free(places);
    if (opened) {
        datatype_check_open();
        runtime_is_running = true;
        pthread_atfork(NULL, NULL, stop_in_child);
        return MPI_SUCCESS;
    }
    watchdog_stop();
    progress_stop();
    trace_close();
    transport_close();
    PMPI_Comm_free(&world);
    return error_code(MPI_ERR_OTHER, call, "partix did not start: %s", cause);
}

void runtime_stop(void)
{
    if (!runtime_is_running)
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
    runtime_is_running = false;
    watchdog_stop();
    progress_stop();
    gpu_worker_close();
    transport_drain(world);
    engine_close();
    trace_write();
    trace_close();
    mpi_progress_close();
    datatype_check_close();
    transport_close();
    network_close();
    shm_trim();
    PMPI_Comm_free(&world);
}
