/* SPDX-License-Identifier: BSD-3-Clause */
/* A fork handler that the program registers before MPI_Init writes to MPI_Alloc_mem memory in the
 * child. The parent must not see that. The program is built without partix. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int *pool;

static void reset_in_child(void)
{
    if (pool)
        *pool = 0;
}

int main(int argc, char **argv)
{
    pthread_atfork(NULL, NULL, reset_in_child);
    MPI_Init(&argc, &argv);
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &pool);
    *pool = 7;
    pid_t child = fork();
    if (child == 0)
        _exit(*pool);
    int status = -1;
    waitpid(child, &status, 0);
    printf("parent %d, child %d\n", *pool, status);
    MPI_Free_mem(pool);
    MPI_Finalize();
    return 0;
}
