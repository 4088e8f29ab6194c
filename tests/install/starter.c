/* SPDX-License-Identifier: BSD-3-Clause */
/* usage: starter [LIBRARY...]
 * Opens the libraries privately, as Python does, and starts whichever MPI comes first. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!dlopen(argv[i], RTLD_NOW | RTLD_LOCAL)) {
            puts(dlerror());
            return 2;
        }
    }
    int (*init)(int *, char ***) = (int (*)(int *, char ***))dlsym(RTLD_DEFAULT, "MPI_Init");
    int (*finalize)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPI_Finalize");
    return init(&argc, &argv) || finalize() || puts("started") < 0 ? 2 : 0;
}
