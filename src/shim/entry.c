/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The exported MPI_ and PMPI_ functions. Each jumps through a table, which partix_bind in wrapper.c
 * fills in during the first call.
 *
 * This file is compiled twice. Without STANDARD_NAMES it is part of libpartix.so. With
 * STANDARD_NAMES it is the whole of libpartix-mpi.so, which depends on neither MPI nor UCX. A
 * program that inherits LD_PRELOAD and never calls MPI thus avoids their constructors, which
 * install signal handlers.
 */
#include "shim/entry.h"

#include <partix-mpi.h>

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if STANDARD_NAMES
#define EXPORTED_CALLS ALL_CALLS
#else
#define EXPORTED_CALLS STARTUP_CALLS
#endif

static struct entries entries;

static void bind_once(void);

/* Acquires [entries]. */
static inline void *load_entry(void *entry)
{
    return __atomic_load_n((void **)entry, __ATOMIC_ACQUIRE);
}

#define ENTRY(member) ((__typeof__(entries.member))load_entry(&entries.member))

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define DEFINE_NAME(symbol, member, parameters, arguments)                                         \
    PARTIX_API int symbol parameters                                                               \
    {                                                                                              \
        return ENTRY(member) arguments;                                                            \
    }                                                                                              \
    static int first_##symbol parameters                                                           \
    {                                                                                              \
        bind_once();                                                                               \
        return ENTRY(member) arguments;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define DEFINE_NAMES(name, parameters, arguments)                                                  \
    DEFINE_NAME(name, by_mpi_name.name, parameters, arguments)                                     \
    DEFINE_NAME(P##name, by_pmpi_name.name, parameters, arguments)
EXPORTED_CALLS(DEFINE_NAMES)

/* Each entry starts as a stub that fills in the table and then repeats the call. */
#define FIRST_CALL(name, parameters, arguments)                                                    \
    .by_mpi_name.name = first_##name, .by_pmpi_name.name = first_P##name,
static struct entries entries = {EXPORTED_CALLS(FIRST_CALL)};

static void *find_next(const char *name)
{
    /* RTLD_NEXT is relative to dlsym's return address, so this must not become a tail call. */
    void *volatile found = dlsym(RTLD_NEXT, name);
    return found;
}

#if STANDARD_NAMES
#pragma weak partix_bind

/* If the program was not linked with libpartix.so, loads it from this library's directory. */
static __typeof__(&partix_bind) find_binder(void)
{
    if (partix_bind)
        return partix_bind;
    Dl_info place;
    void *self;
    char directory[PATH_MAX] = "", path[PATH_MAX + sizeof CORE_SONAME];
    if (dladdr1(&entries, &place, &self, RTLD_DL_LINKMAP))
        dlinfo(self, RTLD_DI_ORIGIN, directory);
    (void)snprintf(path, sizeof path, "%s/" CORE_SONAME, directory);
    void *core = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    void *binder = core ? dlsym(core, "partix_bind") : NULL;
    if (!binder) {
        (void)fprintf(stderr, "partix: cannot load " CORE_SONAME ": %s\n", dlerror());
        _exit(EXIT_FAILURE);
    }
    return (__typeof__(&partix_bind))binder;
}

static void before_fork(void)
{
    if (entries.fork)
        entries.fork->before();
}

static void after_fork_in_parent(void)
{
    if (entries.fork)
        entries.fork->in_parent();
}

static void after_fork_in_child(void)
{
    if (entries.fork)
        entries.fork->in_child();
}

/* partix's fork handlers must be registered before the program's, and libpartix.so may be loaded
 * only at the first MPI call. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

MPIX_Request partix_request_from_mpi(MPI_Request request)
{
    bind_once();
    return entries.request_from_mpi(request);
}
#else
static __typeof__(&partix_bind) find_binder(void)
{
    return partix_bind;
}
#endif

static void bind_entries(void)
{
    find_binder()(&entries, STANDARD_NAMES, find_next);
}

static void bind_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_entries);
}
