/* SPDX-License-Identifier: BSD-3-Clause */
/* With no round active the library uses no CPU, however many requests and Prequests exist. */
#include "support/side.h"

#include <sys/resource.h>

enum { SETTLE_US = 100000, IDLE_US = 400000, WINDOWS = 3 };

/* A loop of 10 ms sleeps would exceed the first; 1% of a core is the second. */
enum { MAX_WAKE_UPS = 20, MAX_CPU_US = IDLE_US / 100 };

static long cpu_microseconds(const struct rusage *usage)
{
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 + usage->ru_utime.tv_usec +
           usage->ru_stime.tv_usec;
}

/* A busy machine can spoil one window. A thread that polls spoils all. */
static void check_idle(void)
{
    test_barrier();
    test_sleep_us(SETTLE_US);
    for (int window = 1;; window++) {
        struct rusage before, after;
        CHECK_EQ(getrusage(RUSAGE_SELF, &before), 0);
        test_sleep_us(IDLE_US);
        CHECK_EQ(getrusage(RUSAGE_SELF, &after), 0);

        long wake_ups = after.ru_nvcsw - before.ru_nvcsw;
        long cpu = cpu_microseconds(&after) - cpu_microseconds(&before);
        if (wake_ups <= MAX_WAKE_UPS && cpu <= MAX_CPU_US)
            break;
        CHECK_MSG(window < WINDOWS, "threads woke %ld times, and used %ld us in %d us", wake_ups,
                  cpu, IDLE_US);
    }
    test_barrier();
}

static void idle_between_rounds(void)
{
    struct side small = side_pair(4, SIDE_TINY), large = side_pair(4, SIDE_LARGE);
    struct side unstarted = side_pair(4, SIDE_MEDIUM);
    MPIX_Prequest prequests[2];
    CHECK_OK(MPIX_Prequest_create(large.request, &prequests[0]));
    CHECK_OK(MPIX_Prequest_create(unstarted.request, &prequests[1]));

    for (int round = 0; round < 3; round++) {
        side_round(&small, round);
        side_start(&large);
        if (large.sends) {
            test_fill(large.buffer, 0, large.size, round);
            CHECK_OK(MPIX_Pready_range(0, 3, prequests[0]));
        }
        side_finish(&large, round);
    }
    check_idle();

    side_round(&large, 3);
    side_close(&small);
    side_close(&large);
    side_close(&unstarted);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(idle_between_rounds)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
