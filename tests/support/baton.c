/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/baton.h"

#include "support/test.h"

#include <stdatomic.h>

static MPI_Win window;
static atomic_int *passed_to;
static int taken;

void baton_open(void)
{
    MPI_Aint size = test_rank == 0 ? 2 * sizeof(atomic_int) : 0;
    int unit;
    CHECK_OK(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &passed_to, &window));
    CHECK_OK(MPI_Win_shared_query(window, 0, &size, &unit, &passed_to));
    atomic_store(&passed_to[test_rank], 0);
    taken = 0;
    test_barrier();
}

void baton_close(void)
{
    test_barrier();
    CHECK_OK(MPI_Win_free(&window));
}

void baton_pass(void)
{
    atomic_fetch_add(&passed_to[1 - test_rank], 1);
}

void baton_take(void)
{
    while (atomic_load(&passed_to[test_rank]) == taken)
        test_sleep_us(50);
    taken++;
}
