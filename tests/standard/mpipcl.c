/* SPDX-License-Identifier: BSD-3-Clause */
/* Every call of MPIPCL, as its programs write it. NAME() is MPIP_, or MPIX_ for older programs. */
#include <mpipcl.h>

#include "support/test.h"

#ifdef OLDER_NAMES
#define NAME(name) MPIX_##name
#else
#define NAME(name) MPIP_##name
#endif

enum { PARTITIONS = 8, SIZE = PARTITIONS * 24, COMPLETIONS = 8 };

static NAME(Request) pair[2];

/* Returns how many of the pair it completed. */
static int complete(int form)
{
    int flag = false;
    int count = 0;
    int indices[2];
    switch (form) {
    case 0:
        CHECK_OK(NAME(Wait)(&pair[0], MPI_STATUS_IGNORE));
        CHECK_OK(NAME(Wait)(&pair[1], MPI_STATUS_IGNORE));
        return 2;
    case 1:
        for (int i = 0; i < 2; i += flag)
            CHECK_OK(NAME(Test)(&pair[i], &flag, MPI_STATUS_IGNORE));
        return 2;
    case 2:
        CHECK_OK(NAME(Waitall)(2, pair, MPI_STATUSES_IGNORE));
        return 2;
    case 3:
        CHECK_OK(NAME(Testall)(2, pair, &flag, MPI_STATUSES_IGNORE));
        return 2 * flag;
    case 4:
        CHECK_OK(NAME(Waitany)(2, pair, indices, MPI_STATUS_IGNORE));
        return 1;
    case 5:
        CHECK_OK(NAME(Testany)(2, pair, indices, &flag, MPI_STATUS_IGNORE));
        return flag;
    case 6:
        CHECK_OK(NAME(Waitsome)(2, pair, &count, indices, MPI_STATUSES_IGNORE));
        return count;
    default:
        CHECK_OK(NAME(Testsome)(2, pair, &count, indices, MPI_STATUSES_IGNORE));
        return count;
    }
}

static void *mark_one(void *partition)
{
    CHECK_OK(NAME(Pready)(*(int *)partition, &pair[0]));
    return NULL;
}

/* MPIPCL's programs mark from several threads under MPI_THREAD_SERIALIZED. */
static void mark_all(void)
{
    int partitions[] = {0, 1, 2, 3, 7, 6};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, mark_one, &partitions[i]), 0);
    CHECK_OK(NAME(Pready_range)(4, 5, &pair[0]));
    CHECK_OK(NAME(Pready_list)(2, &partitions[4], &pair[0]));
    for (int i = 0; i < 4; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

int main(int argc, char **argv)
{
    static unsigned char out[SIZE];
    static unsigned char in[SIZE];
    MPI_Info info;
    test_begin(&argc, &argv, MPI_THREAD_SERIALIZED);
    CHECK_OK(MPI_Info_create(&info));
    CHECK_OK(MPI_Info_set(info, "PMODE", "HARD"));
    CHECK_OK(MPI_Info_set(info, "SET", "2"));
    CHECK_OK(NAME(Psend_init)(out, PARTITIONS, SIZE / PARTITIONS, MPI_BYTE, 1 - test_rank, 0,
                              MPI_COMM_WORLD, info, &pair[0]));
    CHECK_OK(NAME(Precv_init)(in, 2, SIZE / 2, MPI_BYTE, 1 - test_rank, 0, MPI_COMM_WORLD, info,
                              &pair[1]));
    CHECK_OK(MPI_Info_free(&info));

    for (int round = 0; round < COMPLETIONS; round++) {
        test_fill(out, 0, SIZE, round);
        CHECK_OK(NAME(Start)(&pair[0]));
        CHECK_OK(NAME(Startall)(1, &pair[1]));
        mark_all();
        for (int arrived = false; !arrived;)
            CHECK_OK(NAME(Parrived)(&pair[1], 1, &arrived));
        CHECK_PAYLOAD(in, SIZE / 2, SIZE / 2, round);
        for (int left = 2; left > 0;)
            left -= complete(round);
        CHECK_PAYLOAD(in, 0, SIZE, round);
    }
    CHECK_OK(NAME(Request_free)(&pair[0]));
    CHECK_OK(NAME(Request_free)(&pair[1]));
    return test_end();
}
