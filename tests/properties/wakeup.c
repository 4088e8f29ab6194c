/* SPDX-License-Identifier: BSD-3-Clause */
/* While UCX refuses to arm its wake-up descriptor, no message can wake the progress thread, so its
 * sleeps must stay short. This program makes UCX refuse, and checks the time-outs of ppoll. */
#include "support/interpose.h"
#include "support/side.h"

#include <poll.h>
#include <stdatomic.h>
#include <ucp/api/ucp.h>

enum { LONGEST_UNARMED_SLEEP_NS = 2000000, QUIET_US = 200000 };

static atomic_bool refusing;
static atomic_int unarmed_sleeps;
static _Thread_local bool unarmed;

ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    ucs_status_t status = refusing ? UCS_ERR_BUSY : NEXT(ucp_worker_arm)(worker);
    unarmed = status != UCS_OK;
    return status;
}

int ppoll(struct pollfd *events, nfds_t count, const struct timespec *limit, const sigset_t *mask)
{
    if (unarmed) {
        CHECK_MSG(limit && limit->tv_sec == 0 && limit->tv_nsec <= LONGEST_UNARMED_SLEEP_NS,
                  "the progress thread begins a long sleep that no message can end");
        unarmed_sleeps++;
    }
    return NEXT(ppoll)(events, count, limit, mask);
}

static void naps_are_short_while_ucx_cannot_wake_the_thread(void)
{
    refusing = true;
    test_barrier();

    /* The peer's init is a message, and wakes the thread from its last armed sleep. */
    struct side unused = side_send(1, SIDE_TINY, 1 - test_rank, side_new_tag(), MPI_COMM_WORLD);
    test_sleep_us(QUIET_US);
    for (int seen = unarmed_sleeps; unarmed_sleeps < seen + 2;)
        test_sleep_us(1000);

    refusing = false;
    side_close(&unused);
    side_settle();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(naps_are_short_while_ucx_cannot_wake_the_thread),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
