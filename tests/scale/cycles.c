/* SPDX-License-Identifier: BSD-3-Clause */
/* Init and free, over and over. */
#include "scale/scale.h"

#include <malloc.h>
#include <stdlib.h>

enum { CYCLES = 1000000, STRETCHES = 10, SIZE = 64, FEW_TAGS = 100, FIRST_TAG = 1 << 20 };

/* What UCX's pools and partix's tables may grow by when one rank runs ahead. */
enum { GROWTH_MOST = 8 * MIB };

/* An init that nobody ever answers keeps its place in the order of its communicator and tag. */
enum { KEPT_FOR_A_KEY = 256 };

enum { SENDER = 1 << 0, RECEIVER = 1 << 1, BOTH = SENDER | RECEIVER };

struct plan {
    int ranks;
    bool started;
    int tags; /* that the cycles go through; 0 for a new one each time */
    bool new_comms;
    bool with_spare; /* a second init, which is freed before the first has matched */
};

static struct side init(unsigned char *buffer, int tag, MPI_Comm comm)
{
    struct side side = {API_REQUEST_NULL, buffer, SIZE, 1, test_rank == 0};
    if (side.sends)
        CHECK_OK(
            API(Psend_init)(buffer, 1, SIZE, MPI_BYTE, 1, tag, comm, MPI_INFO_NULL, &side.request));
    else
        CHECK_OK(
            API(Precv_init)(buffer, 1, SIZE, MPI_BYTE, 0, tag, comm, MPI_INFO_NULL, &side.request));
    return side;
}

static void cycle(const struct plan *plan, unsigned char *buffer, int number)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    if (plan->new_comms)
        CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    int tag = FIRST_TAG + (plan->tags ? number % plan->tags : number);
    bool takes_part = plan->ranks >> test_rank & 1, has_spare = plan->with_spare && test_rank == 1;
    struct side side = takes_part ? init(buffer, tag, comm) : (struct side){0};
    struct side spare = has_spare ? init(buffer, tag, comm) : (struct side){0};
    if (plan->new_comms)
        CHECK_OK(MPI_Comm_free(&comm));
    if (has_spare)
        CHECK_OK(API(Request_free)(&spare.request));
    if (plan->started)
        side_round(&side, number);
    if (takes_part)
        CHECK_OK(API(Request_free)(&side.request));
}

static long heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

/* A pool grows in a few of the stretches, and a leak in all. Returns the growth after the first. */
static long run(int cycles, struct plan plan)
{
    unsigned char *buffer = test_alloc(SIZE);
    int length = cycles / STRETCHES, growing = 0;
    bool keeps = plan.ranks != BOTH && !plan.tags && test_rank == 1;
    long allowed = keeps ? KEPT_FOR_A_KEY : 0, first = 0, growth = 0, heap = 0;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        for (int i = 0; i < length; i++)
            cycle(&plan, buffer, stretch * length + i);
        long memory = scale_memory();
        first = stretch == 0 ? memory : first;
        growth = memory - first;
        CHECK_MSG(growth < GROWTH_MOST + allowed * cycles, "memory grew by %ld bytes", growth);
        growing += stretch > 0 && heap_in_use() - heap >= (allowed + 16) * length;
        heap = heap_in_use();
    }
    CHECK_MSG(growing < STRETCHES - 2, "the heap grew in %d stretches", growing);

    /* What was left behind does not stand in the way of a pair. */
    cycle(&(struct plan){BOTH, .started = true, .tags = plan.tags}, buffer, 0);
    test_free(buffer);
    return growth;
}

static long started(int cycles)
{
    return run(cycles, (struct plan){BOTH, .started = true, .tags = 1});
}

static long started_on_new_tags(int cycles)
{
    return run(cycles, (struct plan){BOTH, .started = true});
}

static long started_on_new_comms(int cycles)
{
    return run(cycles, (struct plan){BOTH, .started = true, .tags = 1, .new_comms = true});
}

static long started_beside_a_spare(int cycles)
{
    return run(cycles, (struct plan){BOTH, .started = true, .tags = 1, .new_comms = true,
                                     .with_spare = true});
}

static long unstarted(int cycles)
{
    return run(cycles, (struct plan){BOTH, .tags = 1});
}

static long unstarted_on_new_tags(int cycles)
{
    return run(cycles, (struct plan){BOTH, .tags = 0});
}

static long unstarted_on_new_comms(int cycles)
{
    return run(cycles, (struct plan){BOTH, .tags = 1, .new_comms = true});
}

static long sender_alone(int cycles)
{
    return run(cycles, (struct plan){SENDER, .tags = FEW_TAGS});
}

static long receiver_alone(int cycles)
{
    return run(cycles, (struct plan){RECEIVER, .tags = FEW_TAGS});
}

static long sender_alone_on_new_comms(int cycles)
{
    return run(cycles, (struct plan){SENDER, .tags = 1, .new_comms = true});
}

static long receiver_alone_on_new_comms(int cycles)
{
    return run(cycles, (struct plan){RECEIVER, .tags = 1, .new_comms = true});
}

static long receiver_alone_on_new_tags(int cycles)
{
    return run(cycles, (struct plan){RECEIVER, .tags = 0});
}

/* The requests are all alive when their communicator is freed. */
static long outliving_their_comm(int count)
{
    unsigned char *buffer = test_alloc(SIZE);
    api_request *requests = scale_array(count, sizeof(api_request));
    long before = scale_memory();
    MPI_Comm comm;
    CHECK_OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    for (int i = 0; test_rank == 1 && i < count; i++)
        requests[i] = init(buffer, i, comm).request;
    CHECK_OK(MPI_Comm_free(&comm));
    for (int i = 0; test_rank == 1 && i < count; i++)
        CHECK_OK(API(Request_free)(&requests[i]));

    long held = heap_in_use();
    for (int i = 0; i < FEW_TAGS; i++)
        cycle(&(struct plan){BOTH, .tags = 1}, buffer, i);
    CHECK_MSG(test_rank == 0 || held - heap_in_use() > (long)count * KEPT_FOR_A_KEY / 4,
              "later inits released only %ld bytes", held - heap_in_use());
    long growth = scale_memory() - before;
    free(requests);
    test_free(buffer);
    return growth;
}

int main(int argc, char **argv)
{
    static const struct scale_case cases[] = {
        SCALE_CASE(started, CYCLES),
        SCALE_CASE(started_on_new_tags, CYCLES),
        SCALE_CASE(started_on_new_comms, CYCLES),
        SCALE_CASE(started_beside_a_spare, CYCLES),
        SCALE_CASE(unstarted, CYCLES),
        SCALE_CASE(unstarted_on_new_tags, CYCLES),
        SCALE_CASE(unstarted_on_new_comms, CYCLES),
        SCALE_CASE(sender_alone, CYCLES),
        SCALE_CASE(receiver_alone, CYCLES),
        SCALE_CASE(sender_alone_on_new_comms, CYCLES),
        SCALE_CASE(receiver_alone_on_new_comms, CYCLES),
        SCALE_CASE(outliving_their_comm, CYCLES),
        SCALE_CASE(receiver_alone_on_new_tags, CYCLES),
    };
    return scale_main(argc, argv, "growth in bytes", cases, TEST_COUNT(cases));
}
