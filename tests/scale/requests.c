/* SPDX-License-Identifier: BSD-3-Clause */
/* Many requests, all active at once. */
#include "scale/scale.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { REQUESTS = 100000, PARTITIONS = 4, SIZE = 64, IDLE_MOST = 2 * KIB };

/* What UCX's pools keep after a burst of messages, whatever its length. */
enum { POOLS = 4 * MIB };

struct crowd {
    int count;
    api_request *requests;
    int *indices;
    bool *reported;
    unsigned char *buffer; /* each request has bytes of its own, so a wrong match shows */
};

struct plan {
    bool distinct_tags;
    bool with_prequests;
    bool stops_peer;      /* while a rank starts, so that its handshakes or credits pile up */
    int abandoning_ranks; /* a bit for each rank that frees an init after each one that it keeps */
    enum order start_order, free_order;
    void (*complete)(struct crowd *crowd);
};

static void report(struct crowd *crowd, int index)
{
    CHECK(index >= 0 && index < crowd->count && !crowd->reported[index]);
    crowd->reported[index] = true;
}

static void by_waitall(struct crowd *crowd)
{
    CHECK_OK(API(Waitall)(crowd->count, crowd->requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < crowd->count; i++)
        report(crowd, i);
}

static void by_waitany(struct crowd *crowd)
{
    for (int i = 0, index; i < crowd->count; i++) {
        CHECK_OK(API(Waitany)(crowd->count, crowd->requests, &index, MPI_STATUS_IGNORE));
        report(crowd, index);
    }
}

static void by_testsome(struct crowd *crowd)
{
    for (int left = crowd->count, completed; left > 0; left -= completed) {
        CHECK_OK(API(Testsome)(crowd->count, crowd->requests, &completed, crowd->indices,
                               MPI_STATUSES_IGNORE));
        CHECK(completed != MPI_UNDEFINED);
        for (int i = 0; i < completed; i++)
            report(crowd, crowd->indices[i]);
    }
}

static void run_round(struct crowd *crowd, const struct plan *plan, const int order[], int round)
{
    if (test_rank == 0)
        test_fill(crowd->buffer, 0, (size_t)crowd->count * SIZE, round);
    int victim = round % 2, pid = getpid();
    CHECK_OK(MPI_Bcast(&pid, 1, MPI_INT, victim, MPI_COMM_WORLD));
    bool stops = plan->stops_peer && test_rank != victim;
    CHECK(!stops || kill(pid, SIGSTOP) == 0);
    for (int i = 0; i < crowd->count; i++) {
        CHECK_OK(API(Start)(&crowd->requests[order[i]]));
        crowd->reported[i] = false;
    }
    CHECK(!stops || kill(pid, SIGCONT) == 0);
    test_barrier();
    for (int i = 0; test_rank == 0 && i < crowd->count; i++)
        CHECK_OK(API(Pready_range)(0, PARTITIONS - 1, crowd->requests[order[i]]));
    plan->complete(crowd);
    CHECK_PAYLOAD(crowd->buffer, 0, (size_t)crowd->count * SIZE, round);
}

static void init_all(struct crowd *crowd, const struct plan *plan)
{
    int first_tag = side_new_tag();
    for (int i = 0; i < crowd->count; i++) {
        unsigned char *bytes = crowd->buffer + (size_t)i * SIZE;
        int tag = first_tag + (plan->distinct_tags ? i : 0);
        crowd->requests[i] = side_over(bytes, PARTITIONS, SIZE, tag, MPI_INFO_NULL).request;
        MPIX_Prequest prequest;
        if (plan->with_prequests)
            CHECK_OK(MPIX_Prequest_create(native_request(crowd->requests[i]), &prequest));
        if (plan->abandoning_ranks >> test_rank & 1 && i + 1 < crowd->count) {
            api_request spare = side_over(bytes, PARTITIONS, SIZE, tag, MPI_INFO_NULL).request;
            CHECK_OK(API(Request_free)(&spare));
        }
    }
}

/* Returns the bytes that a request takes when it is linked and idle. */
static long run(int count, struct plan plan)
{
    struct crowd crowd = {count, scale_array(count, sizeof(api_request)),
                          scale_array(count, sizeof(int)), scale_array(count, sizeof(bool)),
                          test_alloc((size_t)count * SIZE)};
    int *start_order = scale_order(plan.start_order, count);
    int *free_order = scale_order(plan.free_order, count);

    long before = scale_memory();
    init_all(&crowd, &plan);
    long unlinked = scale_memory() - before;
    for (int round = 1; round <= 2; round++)
        run_round(&crowd, &plan, start_order, round);
    long linked = scale_memory() - before;
    CHECK_MSG(plan.with_prequests || (unlinked < (long)count * IDLE_MOST + POOLS &&
                                      linked < (long)count * IDLE_MOST + POOLS),
              "a request takes %ld bytes, and %ld once linked", unlinked / count, linked / count);

    for (int i = 0; i < count; i++)
        CHECK_OK(API(Request_free)(&crowd.requests[free_order[i]]));
    free(free_order);
    free(start_order);
    test_free(crowd.buffer);
    free(crowd.reported);
    free(crowd.indices);
    free(crowd.requests);
    return linked / count;
}

static long one_tag_waitall(int count)
{
    return run(count, (struct plan){.complete = by_waitall});
}

static long one_tag_shuffled_testsome(int count)
{
    return run(
        count,
        (struct plan){.start_order = SHUFFLED, .free_order = BACKWARD, .complete = by_testsome});
}

static long distinct_tags_waitall(int count)
{
    return run(count, (struct plan){.distinct_tags = true,
                                    .start_order = BACKWARD,
                                    .free_order = SHUFFLED,
                                    .complete = by_waitall});
}

static long distinct_tags_waitany(int count)
{
    return run(count, (struct plan){.distinct_tags = true, .complete = by_waitany});
}

static long freed_sends_in_between(int count)
{
    return run(count, (struct plan){.abandoning_ranks = 1 << 0, .complete = by_waitall});
}

static long freed_receives_in_between(int count)
{
    return run(count, (struct plan){.abandoning_ranks = 1 << 1, .complete = by_waitall});
}

static long with_prequests(int count)
{
    return run(count, (struct plan){.with_prequests = true, .complete = by_waitall});
}

static long peer_stopped(int count)
{
    return run(count, (struct plan){.stops_peer = true, .complete = by_waitall});
}

int main(int argc, char **argv)
{
    static const struct scale_case cases[] = {
        SCALE_CASE(one_tag_waitall, REQUESTS),
        SCALE_CASE(one_tag_shuffled_testsome, REQUESTS),
        SCALE_CASE(distinct_tags_waitall, REQUESTS),
        SCALE_CASE(distinct_tags_waitany, REQUESTS),
        SCALE_CASE(freed_sends_in_between, REQUESTS),
        SCALE_CASE(freed_receives_in_between, REQUESTS),
        SCALE_CASE(peer_stopped, 10 * REQUESTS),
        SCALE_CASE(with_prequests, REQUESTS),
    };
    return scale_main(argc, argv, "bytes for each request", cases, TEST_COUNT(cases));
}
