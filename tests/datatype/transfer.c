/* SPDX-License-Identifier: BSD-3-Clause */
/* Transfers with different datatypes and partition counts on the two sides. */
#include "random_type.h"
#include "support/test.h"
#include "typed_array.h"

#include <sched.h>
#include <string.h>

enum { ROUNDS = 3, TAG = 5, SEEDS = 60 };

/* What one side passes to its init call. */
struct side {
    MPI_Datatype type;
    int partitions, count;
};

/* One side of a transfer, on a rank that may not be the one to play it. */
struct end {
    struct side side;
    struct typed_array array;
    api_request request;
};

static struct end end_create(struct side side)
{
    return (struct end){side, array_create(side.type, side.partitions * side.count),
                        API_REQUEST_NULL};
}

static void end_free(struct end *end)
{
    if (end->request != API_REQUEST_NULL)
        CHECK_OK(API(Request_free)(&end->request));
    array_free(&end->array);
}

static void mark_all(const struct end *send, int round)
{
    int partitions = send->side.partitions;
    if (round == 0) {
        CHECK_OK(API(Pready_range)(0, partitions - 1, send->request));
        return;
    }
    for (int i = 0; i < partitions; i++)
        CHECK_OK(API(Pready)(round % 2 ? partitions - 1 - i : i, send->request));
}

/* Each partition must hold its part of the message from the moment that it arrives. */
static void check_arrivals(const struct end *receive, const unsigned char *message)
{
    MPI_Aint bound, extent;
    CHECK_OK(MPI_Type_get_extent(receive->side.type, &bound, &extent));
    struct typed_array part = receive->array;
    part.count = receive->side.count;
    part.size /= (size_t)receive->side.partitions;
    for (int i = 0; i < receive->side.partitions; i++) {
        for (int arrived = 0; !arrived; sched_yield())
            CHECK_OK(API(Parrived)(receive->request, i, &arrived));
        part.base = receive->array.base + extent * part.count * i;
        unsigned char *packed = array_pack(&part);
        CHECK_MSG(memcmp(packed, message + part.size * (size_t)i, part.size) == 0,
                  "partition %d arrived with wrong data", i);
        test_free(packed);
    }
}

static void run_round(struct end *send, struct end *receive, int round)
{
    bool sends = send->request != API_REQUEST_NULL, receives = receive->request != API_REQUEST_NULL;
    /* The receiver fills a send buffer too, to know what to expect. */
    test_fill(send->array.memory, 0, send->array.span, (uint64_t)round);
    unsigned char *message = array_pack(&send->array);
    if (receives)
        CHECK_OK(API(Start)(&receive->request));
    if (sends) {
        CHECK_OK(API(Start)(&send->request));
        mark_all(send, round);
    }
    if (receives) {
        if (round % 2)
            check_arrivals(receive, message);
        MPI_Status status;
        int count;
        CHECK_OK(API(Wait)(&receive->request, &status));
        array_check(&receive->array, message);
        CHECK_OK(MPI_Get_count(&status, MPI_BYTE, &count));
        CHECK_EQ(count, receive->array.size);
    }
    if (sends) {
        CHECK_OK(API(Wait)(&send->request, MPI_STATUS_IGNORE));
        CHECK_PAYLOAD(send->array.memory, 0, send->array.span, (uint64_t)round);
    }
    test_free(message);
}

/* A copy that is freed straight after the init call, as the standard allows. */
static MPI_Datatype short_lived(MPI_Datatype type)
{
    MPI_Datatype copy;
    CHECK_OK(MPI_Type_dup(type, &copy));
    return copy;
}

static void transfer(struct side from, int sender, struct side to, int receiver)
{
    struct end send = end_create(from), receive = end_create(to);
    MPI_Datatype from_type = short_lived(from.type), to_type = short_lived(to.type);
    if (test_rank == sender)
        CHECK_OK(API(Psend_init)(send.array.base, from.partitions, from.count, from_type, receiver,
                                 TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &send.request));
    if (test_rank == receiver)
        CHECK_OK(API(Precv_init)(receive.array.base, to.partitions, to.count, to_type, sender, TAG,
                                 MPI_COMM_WORLD, MPI_INFO_NULL, &receive.request));
    CHECK_OK(MPI_Type_free(&to_type));
    CHECK_OK(MPI_Type_free(&from_type));
    for (int round = 0; round < ROUNDS; round++)
        run_round(&send, &receive, round);
    end_free(&receive);
    end_free(&send);
}

static void transfer_both_ways(struct side one, struct side other)
{
    transfer(one, 0, other, 1);
    transfer(other, 1, one, 0);
}

static int greatest_divisor(int a, int b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

static int random_size(struct type_source *source, MPI_Datatype *type)
{
    for (;;) {
        int size;
        *type = random_type(source, random_between(source, 1, 4));
        CHECK_OK(MPI_Type_size(*type, &size));
        if (size)
            return size;
        CHECK_OK(MPI_Type_free(type));
    }
}

static struct side random_split(struct type_source *source, MPI_Datatype type, int elements)
{
    int partitions = random_between(source, 1, 24);
    while (elements % partitions)
        partitions--;
    return (struct side){type, partitions, elements / partitions};
}

static void transfer_random_types(uint64_t seed)
{
    const MPI_Datatype basics[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE, MPI_SHORT_INT};
    struct type_source source = {seed, basics[seed % TEST_COUNT(basics)], 160, false};
    MPI_Datatype from, to;
    int from_size = random_size(&source, &from), to_size = random_size(&source, &to);
    int unit = from_size / greatest_divisor(from_size, to_size) * to_size;
    CHECK(unit > 0);
    /* Some are large enough for a route to cut them up in the middle of a run. */
    int size = unit * random_between(&source, 1, 1 + (seed % 5 ? 4096 : 400000) / unit);
    struct side send = random_split(&source, from, size / from_size);
    struct side receive = random_split(&source, to, size / to_size);
    if (seed % 7)
        transfer(send, (int)(seed % 2), receive, 1 - (int)(seed % 2));
    else
        transfer(send, test_rank, receive, test_rank);
    CHECK_OK(MPI_Type_free(&to));
    CHECK_OK(MPI_Type_free(&from));
}

static void random_types(void)
{
    for_each_seed(SEEDS, transfer_random_types);
}

/* Frees the older type. */
static MPI_Datatype resized(MPI_Datatype old, MPI_Aint extent)
{
    MPI_Datatype type;
    CHECK_OK(MPI_Type_create_resized(old, 0, extent, &type));
    CHECK_OK(MPI_Type_commit(&type));
    CHECK_OK(MPI_Type_free(&old));
    return type;
}

static void columns_against_plain_ints(void)
{
    MPI_Datatype column;
    CHECK_OK(MPI_Type_vector(100, 1, 64, MPI_INT, &column));
    column = resized(column, sizeof(int));
    transfer_both_ways((struct side){column, 20, 3}, (struct side){MPI_INT, 8, 750});
    CHECK_OK(MPI_Type_free(&column));
}

/* Runs of pages, which a route may hand to the kernel one by one, and more than it takes at once.
 */
static void long_runs_of_unlike_lengths(void)
{
    MPI_Datatype up, down;
    CHECK_OK(MPI_Type_contiguous(700, MPI_INT, &up));
    CHECK_OK(MPI_Type_contiguous(1100, MPI_INT, &down));
    up = resized(up, 701 * sizeof(int));
    down = resized(down, -1103 * (MPI_Aint)sizeof(int));
    transfer((struct side){up, 3, 550}, 0, (struct side){down, 2, 525}, 1);
    transfer_both_ways((struct side){down, 7, 20}, (struct side){MPI_INT, 1, 154000});
    CHECK_OK(MPI_Type_free(&down));
    CHECK_OK(MPI_Type_free(&up));
}

static void subarray_against_darray(void)
{
    const int sizes[] = {5, 4, 6, 7, 5}, subsizes[] = {3, 4, 5, 2, 4}, starts[] = {1, 0, 1, 5, 0};
    const int kinds[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
    MPI_Datatype box, share;
    CHECK_OK(
        MPI_Type_create_subarray(5, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, &box));
    CHECK_OK(MPI_Type_create_darray(6, 1, 2, (int[]){38, 48}, kinds,
                                    (int[]){3, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 3},
                                    MPI_ORDER_C, MPI_DOUBLE, &share));
    CHECK_OK(MPI_Type_commit(&box));
    CHECK_OK(MPI_Type_commit(&share));
    transfer_both_ways((struct side){box, 4, 1}, (struct side){share, 3, 2});
    CHECK_OK(MPI_Type_free(&share));
    CHECK_OK(MPI_Type_free(&box));
}

/* Its layout is far larger than its payload, and than any one control message. */
static void long_index_list(void)
{
    enum { COUNT = 30000 };
    static int lengths[COUNT], places[COUNT];
    for (int i = 0; i < COUNT; i++) {
        lengths[i] = 1 + i % 2;
        places[i] = 3 * (i * 7001 % COUNT);
    }
    MPI_Datatype list;
    CHECK_OK(MPI_Type_indexed(COUNT, lengths, places, MPI_INT, &list));
    CHECK_OK(MPI_Type_commit(&list));
    transfer_both_ways((struct side){list, 2, 1}, (struct side){MPI_INT, 9, COUNT / 3});
    CHECK_OK(MPI_Type_free(&list));
}

static void empty_type(void)
{
    MPI_Datatype empty;
    CHECK_OK(MPI_Type_contiguous(0, MPI_INT, &empty));
    CHECK_OK(MPI_Type_commit(&empty));
    transfer_both_ways((struct side){empty, 3, 5}, (struct side){MPI_INT, 2, 0});
    CHECK_OK(MPI_Type_free(&empty));
}

static void absolute_addresses(void)
{
    enum { HEAP = 50000, STACK = 100 };
    unsigned char stack[STACK] = {0}, *heap = test_alloc(HEAP);
    MPI_Aint addresses[2];
    MPI_Datatype type;
    api_request request;
    CHECK_OK(MPI_Get_address(stack, &addresses[0]));
    CHECK_OK(MPI_Get_address(heap, &addresses[1]));
    CHECK_OK(MPI_Type_create_hindexed(2, (int[]){STACK, HEAP}, addresses, MPI_BYTE, &type));
    CHECK_OK(MPI_Type_commit(&type));
    if (test_rank == 0)
        CHECK_OK(API(Psend_init)(MPI_BOTTOM, 1, 1, type, 1, TAG, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &request));
    else
        CHECK_OK(API(Precv_init)(MPI_BOTTOM, 1, 1, type, 0, TAG, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &request));
    for (uint64_t round = 0; round < ROUNDS; round++) {
        CHECK_OK(API(Start)(&request));
        if (test_rank == 0) {
            test_fill(stack, 0, STACK, round + 1);
            test_fill(heap, 0, HEAP, round);
            CHECK_OK(API(Pready)(0, request));
        }
        CHECK_OK(API(Wait)(&request, MPI_STATUS_IGNORE));
        CHECK_PAYLOAD(stack, 0, STACK, round + 1);
        CHECK_PAYLOAD(heap, 0, HEAP, round);
    }
    CHECK_OK(API(Request_free)(&request));
    CHECK_OK(MPI_Type_free(&type));
    test_free(heap);
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {
        TEST_CASE(columns_against_plain_ints),
        TEST_CASE(long_runs_of_unlike_lengths),
        TEST_CASE(subarray_against_darray),
        TEST_CASE(long_index_list),
        TEST_CASE(empty_type),
        TEST_CASE(absolute_addresses),
        TEST_CASE(random_types),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
