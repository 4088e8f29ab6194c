/* SPDX-License-Identifier: BSD-3-Clause */
#include "random/end.h"

#include "support/threads.h"

#include <sched.h>

enum { MAX_THREADS = 4, MAX_BATCH = 8 };

static bool lively = true;

void end_set_lively(bool on)
{
    lively = on;
}

void end_dawdle(struct rng *rng)
{
    if (!lively)
        return;
    if (rng_one_in(rng, 40))
        test_sleep_us(rng_magnitude(rng, 11));
    else if (rng_one_in(rng, 8))
        sched_yield();
}

/* On the automatic route, each end may also ask for a route of its own. */
static MPI_Info choose_info(struct rng *rng)
{
    static const char *const routes[] = {"staged", "single-copy", "mapped", "network"};
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    if (rng_one_in(rng, 3) && test_route_is("auto"))
        CHECK_OK(MPI_Info_set(info, "partix_route", routes[rng_below(rng, TEST_COUNT(routes))]));
    return info;
}

void end_init(struct end *end, MPI_Comm comm)
{
    const struct pair *pair = end->pair;
    struct rng *rng = &end->rng;
    *rng = (struct rng){~pair->seed + end->sends};
    end->partitions = end->sends ? pair->send_partitions : pair->receive_partitions;
    end->prequest = MPIX_PREQUEST_NULL;
    MPI_Datatype type = shape_create(&end->shape, rng, pair->size / end->partitions);

    int misalignment = rng_one_in(rng, 2) ? rng_below(rng, 16) : 0;
    bool shareable = rng_one_in(rng, 2) || test_route_is("mapped");
    end->allocation = test_alloc_kind(misalignment + shape_span(&end->shape, end->partitions),
                                      shareable ? TEST_ALLOC_MEM : TEST_MALLOC);
    end->buffer = end->allocation + misalignment;

    MPI_Info info = choose_info(rng);
    if (end->sends)
        CHECK_OK(API(Psend_init)(end->buffer, end->partitions, end->shape.count, type, end->peer,
                                 pair->tag, comm, info, &end->request));
    else
        CHECK_OK(API(Precv_init)(end->buffer, end->partitions, end->shape.count, type, end->peer,
                                 pair->tag, comm, info, &end->request));
    CHECK_OK(MPI_Info_free(&info));
    CHECK_OK(MPI_Type_free(&type));
}

static void check_blank(const struct end *end)
{
    CHECK_BLANK(end->allocation, 0,
                end->buffer - end->allocation + shape_span(&end->shape, end->partitions));
}

void end_free(struct end *end)
{
    if (end->prequest.host && rng_one_in(&end->rng, 2))
        CHECK_OK(MPIX_Prequest_free(&end->prequest));
    CHECK_OK(API(Request_free)(&end->request));
    check_blank(end);
    test_free(end->allocation);
    shape_destroy(&end->shape);
}

void end_start(struct end *end, int round)
{
    /* The first Prequest changes a request for good, so it may come at any time of its life. */
    int rarity = end->had_prequest || end->pair->rounds < 4 ? 4 : end->pair->rounds;
    if (!end->prequest.host && rng_one_in(&end->rng, rarity))
        CHECK_OK(MPIX_Prequest_create(native_request(end->request), &end->prequest));
    else if (end->prequest.host && rng_one_in(&end->rng, 6))
        CHECK_OK(MPIX_Prequest_free(&end->prequest));

    end->had_prequest |= end->prequest.host != NULL;
    end->round = round;
    check_blank(end);
    CHECK_OK(rng_one_in(&end->rng, 4) ? API(Startall)(1, &end->request)
                                      : API(Start)(&end->request));
}

static uint64_t payload_seed(const struct end *end)
{
    return end->pair->seed + end->round;
}

/* Partitions for threads to share out: each takes a slice. */
struct work {
    const struct end *end;
    int partitions[MAX_PARTITIONS];
    int count;
    int threads;
    bool threads_may_call_mpi;
    uint64_t seed;
    void (*handle)(const struct end *end, struct rng *rng, bool by_flags, int batch[], int count);
};

static void run_slice(int thread, void *shared)
{
    struct work *work = shared;
    struct rng rng = {work->seed + thread};
    int next = work->count * thread / work->threads;
    int last = work->count * (thread + 1) / work->threads;
    while (next < last) {
        int count = 1 + rng_below(&rng, last - next < MAX_BATCH ? last - next : MAX_BATCH);
        bool by_flags = work->end->prequest.host && !rng_one_in(&rng, 3);
        by_flags |= thread > 0 && !work->threads_may_call_mpi;
        if (rng_below(&rng, work->count) < 16)
            end_dawdle(&rng);
        work->handle(work->end, &rng, by_flags, &work->partitions[next], count);
        next += count;
    }
}

static bool in_stretch(const struct end *end, enum stretch stretch, int partition)
{
    if (stretch == WHOLE_ROUND)
        return true;
    bool early = end->sends ? pair_marks_before_pause(end->pair, end->round, partition)
                            : pair_arrives_before_pause(end->pair, end->round, partition);
    return early == (stretch == BEFORE_PAUSE);
}

static void run_work(struct end *end, enum stretch stretch, struct work *work)
{
    int order[MAX_PARTITIONS], direction = rng_below(&end->rng, 3), level;
    rng_permutation(&end->rng, order, end->partitions);
    for (int i = 0; i < end->partitions; i++) {
        const int choices[] = {i, end->partitions - 1 - i, order[i]};
        if (in_stretch(end, stretch, choices[direction]))
            work->partitions[work->count++] = choices[direction];
    }

    CHECK_OK(MPI_Query_thread(&level));
    work->end = end;
    work->seed = rng_next(&end->rng);
    work->threads_may_call_mpi = level == MPI_THREAD_MULTIPLE;
    work->threads = 1;
    if (lively && rng_one_in(&end->rng, 3) && (work->threads_may_call_mpi || end->prequest.host))
        work->threads += rng_below(&end->rng, MAX_THREADS);
    test_threads(work->threads, run_slice, work);
}

static bool is_range(const int batch[], int count)
{
    for (int i = 1; i < count; i++)
        if (batch[i] != batch[0] + i)
            return false;
    return true;
}

static void mark_batch(const struct end *end, struct rng *rng, bool by_flags, int batch[],
                       int count)
{
    for (int i = 0; i < count; i++)
        shape_fill(&end->shape, end->buffer, batch[i], payload_seed(end));

    int low = batch[0], high = batch[count - 1], form = rng_below(rng, 4);
    if (form == 0 && is_range(batch, count)) {
        CHECK_OK(by_flags ? MPIX_Pready_range(low, high, end->prequest)
                          : API(Pready_range)(low, high, end->request));
    } else if (form == 1) {
        CHECK_OK(by_flags ? MPIX_Pready_list(count, batch, end->prequest)
                          : API(Pready_list)(count, batch, end->request));
    } else if (form == 2 && by_flags) {
        for (int i = 0; i < 2 * count; i++)
            CHECK_OK(MPIX_Pcontribute(batch[i % count], 2, end->prequest));
    } else {
        for (int i = 0; i < count; i++)
            CHECK_OK(by_flags ? MPIX_Pready(batch[i], end->prequest)
                              : API(Pready)(batch[i], end->request));
    }
}

void end_mark(struct end *end, enum stretch stretch)
{
    struct work work = {.handle = mark_batch};
    run_work(end, stretch, &work);
}

static bool arrived(const struct end *end, bool by_flags, int partition)
{
    int flag;
    CHECK_OK(by_flags ? MPIX_Parrived(end->prequest, partition, &flag)
                      : API(Parrived)(end->request, partition, &flag));
    return flag;
}

static void poll_batch(const struct end *end, struct rng *rng, bool by_flags, int batch[],
                       int count)
{
    for (int i = 0; i < count; i++) {
        if (rng_one_in(rng, 4))
            continue;
        if (rng_one_in(rng, 2) && by_flags)
            CHECK_OK(MPIX_Parrived_wait(end->prequest, batch[i]));
        else
            while (!arrived(end, by_flags, batch[i]))
                sched_yield();
        shape_verify(&end->shape, end->buffer, batch[i], payload_seed(end));
    }
}

void end_poll(struct end *end, enum stretch stretch)
{
    struct work work = {.handle = poll_batch};
    run_work(end, stretch, &work);
}

void end_check_pause(const struct end *end)
{
    for (int i = 0; i < end->partitions; i++)
        if (in_stretch(end, AFTER_PAUSE, i))
            CHECK_MSG(!arrived(end, end->prequest.host && i % 2 == 0, i),
                      "partition %d of %d arrived before it was marked", i, end->partitions);
}

void end_check_round(struct end *end, const MPI_Status *status)
{
    /* A sender's buffer changes at once, which exposes a read after completion. */
    for (int i = end->partitions - 1; i >= 0; i--) {
        shape_verify(&end->shape, end->buffer, i, payload_seed(end));
        shape_erase(&end->shape, end->buffer, i);
    }
    if (!end->sends) {
        int size;
        CHECK_OK(MPI_Get_count(status, MPI_BYTE, &size));
        CHECK_EQ(size, end->pair->size);
        CHECK_EQ(status->MPI_SOURCE, end->peer);
        CHECK_EQ(status->MPI_TAG, end->pair->tag);
    }
}
