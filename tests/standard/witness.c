/* SPDX-License-Identifier: BSD-3-Clause */
/* Preloaded into a program, makes it fail unless partix has served a receive. Right results alone
 * would not show that, because the MPI library gives the same. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/interpose.h"
#include <partix.h>

static bool served;

int MPIX_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source,
                    int tag, MPI_Comm comm, MPI_Info info, MPIX_Request *request)
{
    served = true;
    return NEXT(MPIX_Precv_init)(buf, partitions, count, datatype, source, tag, comm, info,
                                 request);
}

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
