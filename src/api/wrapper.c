/* SPDX-License-Identifier: BSD-3-Clause */
#include "api/wrapper.h"

#include <dlfcn.h>
#include <pthread.h>

/* A search from libpartix.so covers the libraries that it needs, and so never libpartix-mpi.so. */
static void *libpartix;

static void open_libpartix(void)
{
    Dl_info self;
    dladdr(&libpartix, &self);
    libpartix = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

void *partix_library_symbol(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_libpartix);
    return dlsym(libpartix, name);
}
