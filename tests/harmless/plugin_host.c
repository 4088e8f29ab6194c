/* SPDX-License-Identifier: BSD-3-Clause */
/* usage: harmless-plugin-host PLUGIN
 * A program without partix that loads, runs and unloads a plugin with partix, twice. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int turn = 0; turn < 2; turn++) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        int (*run)(void) = plugin ? __extension__(int (*)(void)) dlsym(plugin, "run_plugin") : NULL;
        if (!run || run() != 0 || dlclose(plugin) != 0)
            return EXIT_FAILURE;
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Comm_free(&copy);
    }
    return MPI_Finalize();
}
