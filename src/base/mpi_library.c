/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/mpi_library.h"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUOTE(token) #token
#define TEXT(macro) QUOTE(macro)

/* Libraries with one binary interface go by many names, but all define what its mpi.h refers to. */
#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
#define STANDARD_ABI MPI_ABI_VERSION
const char mpi_library_built_for[] = "the standard ABI of MPI " TEXT(MPI_VERSION);
#elif defined(OPEN_MPI)
#define FAMILY_SYMBOL "ompi_mpi_comm_world"
const char mpi_library_built_for[] = "Open MPI " TEXT(OMPI_MAJOR_VERSION) "." TEXT(
    OMPI_MINOR_VERSION) "." TEXT(OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
#define FAMILY_SYMBOL "MPIR_Dup_fn"
const char mpi_library_built_for[] = "MPICH " MPICH_VERSION;
#else
#define FAMILY_SYMBOL "PMPI_Init"
const char mpi_library_built_for[] = "MPI " TEXT(MPI_VERSION) "." TEXT(MPI_SUBVERSION);
#endif

#define ADVICE "Use a partix that was built for the program's MPI library."

/* MPI_MAX_LIBRARY_VERSION_STRING is the library's choice. MPICH's is the largest. */
enum { VERSION_TEXT_SIZE = 8192 };

static void read_name(void *function, char name[MPI_LIBRARY_NAME_SIZE])
{
    char text[VERSION_TEXT_SIZE] = "", number[32];
    int length;
    ((__typeof__(&PMPI_Get_library_version))function)(text, &length);
    if (sscanf(text, "MPICH Version: %31s", number) == 1)
        (void)snprintf(name, MPI_LIBRARY_NAME_SIZE, "MPICH %s", number);
    else if (sscanf(text, "Open MPI v%31[^, \n]", number) == 1)
        (void)snprintf(name, MPI_LIBRARY_NAME_SIZE, "Open MPI %s", number);
    else
        (void)snprintf(name, MPI_LIBRARY_NAME_SIZE, "%.*s", (int)strcspn(text, ",\n"), text);
}

/* Describes the library that holds this definition of PMPI_Get_library_version. */
static struct mpi_library describe(void *function)
{
    struct mpi_library library = {.path = ""};
    read_name(function, library.name);
    Dl_info place;
    if (dladdr(function, &place)) {
        library.path = place.dli_fname;
        library.handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
    }
    void *get_version = library.handle ? dlsym(library.handle, "PMPI_Get_version") : NULL;
    int major = 0, minor = 0;
    if (get_version)
        ((__typeof__(&PMPI_Get_version))get_version)(&major, &minor);
    library.standard = major * 100 + minor;
    return library;
}

static struct mpi_library in_use;

static void find_in_use(void)
{
    in_use = describe((void *)PMPI_Get_library_version);
}

const struct mpi_library *mpi_library_in_use(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_in_use);
    return &in_use;
}

/* Whether the library has the binary interface that partix was built for. */
static bool is_of_family(const struct mpi_library *library)
{
#ifdef STANDARD_ABI
    __typeof__(&PMPI_Abi_get_version) get_abi = dlsym(library->handle, "PMPI_Abi_get_version");
    int major = 0, minor;
    return get_abi && get_abi(&major, &minor) == MPI_SUCCESS && major == STANDARD_ABI;
#else
    return dlsym(library->handle, FAMILY_SYMBOL) != NULL;
#endif
}

/* An older library lacks calls or fixes that the build counts on. */
static bool serves(const struct mpi_library *library)
{
    return is_of_family(library) && library->standard >= MPI_VERSION * 100 + MPI_SUBVERSION;
}

struct search {
    int skip;
    const char *path;
};

/* Goes by file name, because opening any other library could run its constructors too early. */
static int find_candidate(struct dl_phdr_info *object, size_t size, void *state)
{
    (void)size;
    struct search *search = state;
    search->path = object->dlpi_name;
    return strncmp(basename(object->dlpi_name), "libmpi", strlen("libmpi")) == 0 &&
           search->skip-- == 0;
}

/* A second library is idle if the one in use has all its calls. Otherwise it may be the one that
 * the program was compiled for, and get some of them. */
static bool is_idle(const char *path, char *cause, size_t size)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return true;
    void *function = dlsym(handle, "PMPI_Get_library_version");
    struct mpi_library other = function ? describe(function) : (struct mpi_library){0};
    bool idle = !other.handle || (is_of_family(&other) && other.standard <= in_use.standard);
    if (!idle)
        (void)snprintf(cause, size,
                       "built for %s, but the program has loaded %s (%s) beside %s (%s). " ADVICE,
                       mpi_library_built_for, other.name, other.path, in_use.name, in_use.path);
    if (other.handle)
        dlclose(other.handle);
    dlclose(handle);
    return idle;
}

bool mpi_library_fits(char *cause, size_t size)
{
    if (!mpi_library_in_use()->handle) {
        (void)snprintf(cause, size, "%s is linked statically, but must be a shared library.",
                       in_use.name);
        return false;
    }
    if (!serves(&in_use)) {
        (void)snprintf(cause, size, "built for %s, but the program uses %s (%s). " ADVICE,
                       mpi_library_built_for, in_use.name, in_use.path);
        return false;
    }
    for (int index = 0;; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(find_candidate, &search))
            return true;
        if (!is_idle(search.path, cause, size))
            return false;
    }
}

/* There is no error handler to call: its handle would be the wrong library's. */
_Noreturn static void refuse(const char *cause)
{
    (void)fprintf(stderr, "partix: %s\n", cause);
    _exit(EXIT_FAILURE);
}

void mpi_library_require_fit(void)
{
    char cause[MPI_LIBRARY_CAUSE_SIZE];
    if (!mpi_library_fits(cause, sizeof cause))
        refuse(cause);
}

void mpi_library_require_absent(const char *function)
{
    if (!dlsym(mpi_library_in_use()->handle, function))
        return;
    char cause[MPI_LIBRARY_CAUSE_SIZE];
    (void)snprintf(cause, sizeof cause,
                   "built for %s, but the program uses %s (%s), whose %s would not see partix's "
                   "requests. " ADVICE,
                   mpi_library_built_for, in_use.name, in_use.path, function);
    refuse(cause);
}
