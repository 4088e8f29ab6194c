/* SPDX-License-Identifier: BSD-3-Clause */
/* A sender frees its side of a direct pair, and a new request reuses its copy status. The old
 * receiver does not know yet, and its grants must not count for the new request. */
#include "gpu/pair.h"
#include "support/interpose.h"

#include <stdatomic.h>
#include <ucp/api/ucp.h>

/* More than the successor runs, so that a stale grant would cover all of its rounds. */
enum { OLD_ROUNDS = 40, PAUSE_US = 50000 };

static ucp_worker_h ours;
static atomic_bool deaf;
static _Thread_local bool awaits_successor;

INTERPOSE ucs_status_t ucp_worker_get_efd(ucp_worker_h worker, int *fd)
{
    ours = worker;
    return NEXT(ucp_worker_get_efd)(worker, fd);
}

INTERPOSE unsigned ucp_worker_progress(ucp_worker_h worker)
{
    return deaf && worker == ours ? 0 : NEXT(ucp_worker_progress)(worker);
}

static void await_successor(void)
{
    if (awaits_successor) {
        awaits_successor = false;
        test_barrier();
    }
}

/* The caller holds the engine's lock, so the receiver's engine stands still after its CLOSE. */
INTERPOSE ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header,
                                           size_t header_length, const void *buffer, size_t count,
                                           const ucp_request_param_t *param)
{
    ucs_status_ptr_t operation =
        NEXT(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
    await_successor();
    return operation;
}

static void replace_sender(struct endpoint *sender)
{
    test_barrier();
    CHECK_OK(MPIX_Request_free(&sender->request));
    test_sleep_us(PAUSE_US);
    endpoint_init_request(sender);
    test_barrier();
}

static void replace_receiver(struct endpoint *receiver)
{
    deaf = true;
    test_barrier();
    awaits_successor = true;
    CHECK_OK(MPIX_Request_free(&receiver->request));
    await_successor(); /* if a copy was still under way, CLOSE leaves later */
    test_sleep_us(PAUSE_US);
    deaf = false;
    endpoint_init_request(receiver);
}

/* Each round checks that nothing is written before the receiver's Start. */
static void successor(struct pair *pair)
{
    pair_settle(pair);
    for (int round = 0; round < OLD_ROUNDS; round++)
        pair_round(pair);
    if (pair->ends[SENDER])
        replace_sender(pair->ends[SENDER]);
    else
        replace_receiver(pair->ends[RECEIVER]);
    pair_settle(pair);
    pair_round(pair);
}

int main(int argc, char **argv)
{
    const struct side block = {.memory = MEMORY_DEVICE, .trigger = TRIGGER_BLOCK};
    runner_begin(argc, argv);
    CHECK_EQ(test_size, 2);
    scenario_run((struct scenario){"successor", NULL, SMALL, block, block, ORDER_LATE_RECEIVER,
                                   .body = successor});
    return runner_end();
}
