/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Decides the order in which partix's wrapper, any profiling tool and the MPI library get a call.
 *
 * A PMPI profiler defines MPI_Wait and calls PMPI_Wait, so partix puts its wrapper at the PMPI_
 * name. If the profiler follows partix in the search order, partix's MPI_Wait jumps to the
 * profiler. In either order the profiler sees the program's calls, and none that partix makes.
 *
 * Other tools forward with dlsym(RTLD_NEXT). If such a tool follows partix in the search order, its
 * forwarding would bypass the wrapper. The wrapper therefore runs first, and the tool sees the
 * calls that the wrapper passes on.
 */
#include "shim/wrapper.h"

#include "base/loader.h"
#include "base/mpi_library.h"
#include "base/util.h"
#include "shim/entry.h"

#include <dlfcn.h>
#include <pthread.h>

struct calls library;

/* For a call with a tool below the wrapper: the tool's MPI_ function, and the next PMPI_
 * function. */
static struct calls tool, past_tool;

/* This thread's innermost call by an MPI_ name that has a tool below the wrapper. */
static FAST_THREAD_LOCAL struct visit {
    const void *call; /* the address of the call's member of `tool` */
    bool inside;      /* the wrapper has passed the call on, and the tool has not returned */
} visit;

/* With a tool below the wrapper, above_tool_* serves the MPI_ name and beside_tool_* the PMPI_
 * name, and the wrapper passes calls on through into_tool_*. The tool gets only calls that were
 * made by their MPI_ name. A further tool after it may call the PMPI_ name, and the wrapper must
 * then not run again. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define DEFINE_DETOUR(name, parameters, arguments)                                                 \
    static int above_tool_##name parameters                                                        \
    {                                                                                              \
        struct visit outer = visit;                                                                \
        visit = (struct visit){&tool.name, false};                                                 \
        int code = wrap_##name arguments;                                                          \
        visit = outer;                                                                             \
        return code;                                                                               \
    }                                                                                              \
    static int into_tool_##name parameters                                                         \
    {                                                                                              \
        if (visit.call != &tool.name || visit.inside)                                              \
            return past_tool.name arguments;                                                       \
        visit.inside = true;                                                                       \
        int code = tool.name arguments;                                                            \
        visit.inside = false;                                                                      \
        return code;                                                                               \
    }                                                                                              \
    static int beside_tool_##name parameters                                                       \
    {                                                                                              \
        return (visit.call == &tool.name ? past_tool.name : wrap_##name) arguments;                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ALL_CALLS(DEFINE_DETOUR)

/* The definitions of a call's MPI_ and PMPI_ names that follow partix's in the search order. */
struct successors {
    void *mpi, *pmpi;
    enum { NO_TOOL, TOOL_ABOVE, TOOL_BELOW } place; /* relative to the wrapper */
};

static void *find_past_partix(void *(*find_next)(const char *), const char *name)
{
    void *found = find_next(name);
    if (found && loader_same_object(found, &library)) {
        /* The search from libpartix-mpi.so found libpartix.so, so skip that too. */
        found = dlsym(RTLD_NEXT, name);
    }
    return found ? found : dlsym(mpi_library_in_use()->handle, name);
}

static struct successors find_successors(void *(*find_next)(const char *), const char *pmpi_name)
{
    const char *mpi_name = pmpi_name + 1;
    struct successors next = {find_past_partix(find_next, mpi_name),
                              find_past_partix(find_next, pmpi_name), NO_TOOL};
    if (next.mpi != dlsym(mpi_library_in_use()->handle, mpi_name))
        next.place = loader_imports(next.mpi, pmpi_name) ? TOOL_ABOVE : TOOL_BELOW;
    return next;
}

/* Releases [entries]. */
static void store_entry(void *entry, void *function)
{
    __atomic_store_n((void **)entry, function, __ATOMIC_RELEASE);
}

#define PUBLISH(entries, name, mpi, pmpi)                                                          \
    store_entry(&(entries)->by_mpi_name.name, mpi);                                                \
    store_entry(&(entries)->by_pmpi_name.name, pmpi)

/* The function that each name jumps to once partix has taken the call over. */
static struct entries wrapped;
static struct entries *standard_entries; /* the table of libpartix-mpi.so */

/* Both of partix's libraries export STARTUP_CALLS. The library that binds first gets the wrappers,
 * and the other only passes calls on. An entry that is not yet `wanted` also passes calls on. */
#define DEFINE_BINDER(name, parameters, arguments)                                                 \
    static void bind_##name(struct entries *entries, void *(*find_next)(const char *),             \
                            bool wanted)                                                           \
    {                                                                                              \
        struct successors next = find_successors(find_next, "P" #name);                            \
        bool below = next.place == TOOL_BELOW, first = !library.name;                              \
        if (first) {                                                                               \
            tool.name = next.mpi;                                                                  \
            past_tool.name = next.pmpi;                                                            \
            library.name = below ? into_tool_##name : past_tool.name;                              \
            wrapped.by_pmpi_name.name = below ? beside_tool_##name : wrap_##name;                  \
            wrapped.by_mpi_name.name = below                   ? above_tool_##name                 \
                                       : next.place == NO_TOOL ? wrap_##name                       \
                                                               : tool.name;                        \
        }                                                                                          \
        if (first && wanted) {                                                                     \
            PUBLISH(entries, name, wrapped.by_mpi_name.name, wrapped.by_pmpi_name.name);           \
        } else {                                                                                   \
            PUBLISH(entries, name, next.mpi, next.pmpi);                                           \
        }                                                                                          \
    }
ALL_CALLS(DEFINE_BINDER)

static void take_request_calls(void)
{
#define TAKE(name, parameters, arguments)                                                          \
    PUBLISH(standard_entries, name, wrapped.by_mpi_name.name, wrapped.by_pmpi_name.name);
    REQUEST_CALLS(TAKE)
}

void wrapper_take_request_calls(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_request_calls);
}

/* Check at load time as well as in partix_bind. An MPI library that precedes partix in the search
 * order gets MPI_Init directly, and if it is incompatible, any later call into partix would
 * crash. */
__attribute__((constructor)) static void check_library(void)
{
    mpi_library_require_compatible();
}

void partix_bind(struct entries *entries, bool standard_names, void *(*find_next)(const char *))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    mpi_library_require_compatible();
    if (standard_names && !HAVE_GET_STATUS_ALL)
        mpi_library_require_absent("MPI_Request_get_status_all");
    if (standard_names && !HAVE_IS_COMPLETE)
        mpi_library_require_absent("MPIX_Request_is_complete");

    pthread_mutex_lock(&lock);
#define BIND(name, parameters, arguments) bind_##name(entries, find_next, true);
#define BIND_FOR_LATER(name, parameters, arguments) bind_##name(entries, find_next, false);
    if (standard_names) {
        standard_entries = entries;
        entries->fork = shm_delegate_fork();
        entries->request_from_mpi = wrap_partix_request_from_mpi;
        REQUEST_CALLS(BIND_FOR_LATER)
        STANDARD_CALLS(BIND)
    }
    STARTUP_CALLS(BIND)
    pthread_mutex_unlock(&lock);
    /* A look-up that failed must not show in the program's next dlerror. */
    dlerror();
}
