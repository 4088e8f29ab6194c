/* SPDX-License-Identifier: BSD-3-Clause */
/* Preloaded into a program, makes it fail unless partix has served a receive. Right results alone
 * would not show that, because the MPI library gives the same. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/interpose.h"
#include <partix-mpi.h>

static bool served;

int PMPI_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source,
                    int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    int code =
        NEXT(PMPI_Precv_init)(buf, partitions, count, datatype, source, tag, comm, info, request);
    served = served || (code == MPI_SUCCESS && NEXT(partix_request_from_mpi)(*request));
    return code;
}
__typeof__(PMPI_Precv_init) MPI_Precv_init __attribute__((alias("PMPI_Precv_init")));

static void judge(int status, void *unused)
{
    (void)unused;
    if (status == EXIT_SUCCESS && !served) {
        fputs("the program did not run on partix\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

/* Programs that MPI starts are not on trial. */
__attribute__((constructor)) static void watch(void)
{
    unsetenv("LD_PRELOAD");
    on_exit(judge, NULL);
}
