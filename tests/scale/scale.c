/* SPDX-License-Identifier: BSD-3-Clause */
#include "scale/scale.h"

#include "properties/process.h"
#include "random/rng.h"

#include <ctype.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static double measuring_seconds;

long scale_memory(void)
{
    test_barrier();
    side_settle();
    double begin = MPI_Wtime();
    malloc_trim(0);
    long bytes = process_memory("Pss_Anon") + process_memory("Pss_Shmem");
    test_barrier();
    measuring_seconds += MPI_Wtime() - begin;
    return bytes;
}

void *scale_array(size_t count, size_t size)
{
    void *array = malloc(count * size);
    CHECK(array);
    explicit_bzero(array, count * size);
    return array;
}

int *scale_order(enum order order, int count)
{
    int *indices = scale_array(count, sizeof *indices);
    for (int i = 0; i < count; i++)
        indices[i] = order == BACKWARD ? count - 1 - i : i;
    if (order == SHUFFLED)
        rng_permutation(&(struct rng){test_rank}, indices, count);
    return indices;
}

static void run_case(const struct scale_case *test, double percent)
{
    int size = (int)(test->full_size * percent / 100);
    CHECK_MSG(size >= 1, "%g%% of %d is nothing", percent, test->full_size);
    test_context("%s at %d", test->name, size);
    if (test_rank == 0) {
        printf("%-40s %-12s %9d", test->name, test_route(), size);
        fflush(stdout);
    }
    test_barrier();
    measuring_seconds = 0;
    double begin = MPI_Wtime();
    long own = test->run(size), both[2];
    CHECK_OK(MPI_Allgather(&own, 1, MPI_LONG, both, 1, MPI_LONG, MPI_COMM_WORLD));
    if (test_rank == 0)
        printf(" %9.3f %10ld %10ld\n", MPI_Wtime() - begin - measuring_seconds, both[0], both[1]);
}

static bool is_percentage(const char *argument)
{
    return isdigit((unsigned char)*argument);
}

static bool is_chosen(const char *name, int argc, char **argv)
{
    bool any = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], name) == 0)
            return true;
        any |= !is_percentage(argv[i]);
    }
    return !any;
}

int scale_main(int argc, char **argv, const char *figure, const struct scale_case cases[],
               int count)
{
    /* Huge pages would make memory grow in steps of 2 MiB. */
    CHECK_EQ(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    if (test_rank == 0)
        printf("%-40s %-12s %9s %9s %10s %10s (%s)\n", "case", "route", "size", "seconds", "sender",
               "receiver", figure);

    int percentages = 0, chosen = 0;
    for (int i = 1; i < argc; i++)
        percentages += is_percentage(argv[i]);
    for (const struct scale_case *test = cases; test < cases + count; test++) {
        if (!is_chosen(test->name, argc, argv))
            continue;
        chosen++;
        if (percentages == 0)
            run_case(test, 100);
        for (int i = 1; i < argc; i++)
            if (is_percentage(argv[i]))
                run_case(test, strtod(argv[i], NULL));
    }
    CHECK_MSG(chosen >= argc - 1 - percentages, "an argument names no case");
    return test_end();
}
