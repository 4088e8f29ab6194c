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

/* Libraries that share an ABI go by many names, so recognise the ABI by a symbol that its mpi.h
 * refers to. */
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

/* MPI_MAX_LIBRARY_VERSION_STRING differs between libraries. This is MPICH's, the largest. */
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

/* The library must not be older than the build's, or it may lack calls or fixes that partix
 * uses. */
static bool is_compatible(const struct mpi_library *library)
{
    return is_of_family(library) && library->standard >= MPI_VERSION * 100 + MPI_SUBVERSION;
}

struct search {
    int skip;
    const char *path;
};

/* Finds loaded MPI libraries by file name, because opening any other library to look inside could
 * run its constructors too early. */
static int find_candidate(struct dl_phdr_info *object, size_t size, void *state)
{
    (void)size;
    struct search *search = state;
    search->path = object->dlpi_name;
    return strncmp(basename(object->dlpi_name), "libmpi", strlen("libmpi")) == 0 &&
           search->skip-- == 0;
}

/* A second MPI library is harmless if the one in use has all its calls. Otherwise the program may
 * have been compiled for the second, which would then get some of the program's calls. */
static bool is_harmless(const char *path, char *cause, size_t size)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return true;
    void *function = dlsym(handle, "PMPI_Get_library_version");
    struct mpi_library other = function ? describe(function) : (struct mpi_library){0};
    bool harmless = !other.handle || (is_of_family(&other) && other.standard <= in_use.standard);
    if (!harmless)
        (void)snprintf(cause, size,
                       "built for %s, but the program has loaded %s (%s) beside %s (%s). " ADVICE,
                       mpi_library_built_for, other.name, other.path, in_use.name, in_use.path);
    if (other.handle)
        dlclose(other.handle);
    dlclose(handle);
    return harmless;
}

bool mpi_library_is_compatible(char *cause, size_t size)
{
    if (!mpi_library_in_use()->handle) {
        (void)snprintf(cause, size, "%s is linked statically, but must be a shared library.",
                       in_use.name);
        return false;
    }
    if (!is_compatible(&in_use)) {
        (void)snprintf(cause, size, "built for %s, but the program uses %s (%s). " ADVICE,
                       mpi_library_built_for, in_use.name, in_use.path);
        return false;
    }
    for (int index = 0;; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(find_candidate, &search))
            return true;
        if (!is_harmless(search.path, cause, size))
            return false;
    }
}

/* Exits without calling an MPI error handler, since our handles may not suit the loaded library. */
_Noreturn static void refuse(const char *cause)
{
    (void)fprintf(stderr, "partix: %s\n", cause);
    _exit(EXIT_FAILURE);
}

void mpi_library_require_compatible(void)
{
    char cause[MPI_LIBRARY_CAUSE_SIZE];
    if (!mpi_library_is_compatible(cause, sizeof cause))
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
