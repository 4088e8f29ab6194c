/* SPDX-License-Identifier: BSD-3-Clause */
/* partix works at the thread level that the argument names, and does not raise it. */
#include "support/side.h"
#include "support/threads.h"

#include <pthread.h>
#include <string.h>

enum { PARTITIONS = 4 };

static int parse_level(const char *name)
{
    static const struct {
        const char *name;
        int level;
    } levels[] = {{"single", MPI_THREAD_SINGLE},
                  {"funneled", MPI_THREAD_FUNNELED},
                  {"serialized", MPI_THREAD_SERIALIZED},
                  {"multiple", MPI_THREAD_MULTIPLE}};
    for (int i = 0; i < TEST_COUNT(levels); i++)
        if (strcmp(levels[i].name, name) == 0)
            return levels[i].level;
    FAIL("%s is not a thread level", name);
}

static void rounds_on_the_main_thread(size_t partition_size)
{
    struct side side = side_pair(PARTITIONS, partition_size);
    for (int round = 0; round < 3; round++)
        side_round(&side, round);
    side_close(&side);
}

static void take_turn(int thread, void *shared)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    const struct side *side = shared;
    pthread_mutex_lock(&turn);
    if (side->sends)
        side_mark(side, thread, 1);
    else
        side_await(side, thread, 1);
    pthread_mutex_unlock(&turn);
}

static void round_on_threads_in_turn(size_t partition_size)
{
    struct side side = side_pair(PARTITIONS, partition_size);
    side_start(&side);
    test_threads(PARTITIONS, take_turn, &side);
    side_finish(&side, 1);
    side_close(&side);
}

int main(int argc, char **argv)
{
    CHECK_MSG(argc == 2, "usage: %s single|funneled|serialized|multiple", argv[0]);
    int level = parse_level(argv[1]), granted;
    test_begin(&argc, &argv, level);

    /* MPICH and Open MPI grant exactly what they are asked for. */
    CHECK_OK(PMPI_Query_thread(&granted));
    CHECK_EQ(granted, level);

    side_for_each_size(rounds_on_the_main_thread);
    if (level >= MPI_THREAD_SERIALIZED)
        side_for_each_size(round_on_threads_in_turn);
    return test_end();
}
