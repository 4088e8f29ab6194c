/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Finalize with requests in every state. The argument names the rank that gets there first. */
#include "support/side.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PARTITIONS = 4, MOST_SIDES = 128 };

enum state {
    NEVER_STARTED,
    UNMATCHED,
    JUST_STARTED, /* the handshake may be anywhere */
    INACTIVE,
    UNMAPPED, /* inactive, and any access to the buffer would crash */
    FAILED,
    PEER_FREED,
    STARTED,
    HALF_MARKED,
    ALL_MARKED,
    STATES,
};

static struct side left[MOST_SIDES];
static int left_count;

static struct side open_unmappable(size_t size)
{
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    return side_over(buffer, PARTITIONS, size, side_new_tag(), MPI_INFO_NULL);
}

static void leave(enum state state, size_t partition_size, bool with_prequest)
{
    size_t size = PARTITIONS * (partition_size + (state == FAILED ? test_rank : 0));
    int tag = side_new_tag() + (state == UNMATCHED ? 1000 * test_rank : 0);
    struct side side = state == UNMAPPED ? open_unmappable(size)
                                         : side_open(PARTITIONS, size, tag, MPI_COMM_WORLD);
    MPIX_Prequest prequest;
    if (with_prequest)
        CHECK_OK(MPIX_Prequest_create(native_request(side.request), &prequest));
    if (state >= INACTIVE && state != FAILED)
        side_round(&side, 1);
    if (state == UNMATCHED || state == JUST_STARTED || state == FAILED || state >= STARTED)
        side_start(&side);
    if (state == UNMATCHED || state == JUST_STARTED || state == ALL_MARKED)
        side_mark_all(&side, 2);
    if (state == HALF_MARKED && side.sends)
        side_mark(&side, 1, 2);
    if (state == FAILED)
        CHECK_ERROR(API(Wait)(&side.request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "");

    if (state == UNMAPPED)
        CHECK_EQ(mprotect(side.buffer, size, PROT_NONE), 0);
    else if (state == INACTIVE)
        test_free(side.buffer);
    else if (state == PEER_FREED && side.sends)
        side_close(&side);
    else
        left[left_count++] = side;
}

static void leave_one_of_each(size_t partition_size)
{
    for (enum state state = 0; state < STATES; state++) {
        leave(state, partition_size, false);
        leave(state, partition_size, true);
    }
}

int main(int argc, char **argv)
{
    test_begin(&argc, &argv, MPI_THREAD_SINGLE);
    CHECK(argc == 2);
    bool first = test_rank == strtol(argv[1], NULL, 10);
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    side_for_each_size(leave_one_of_each);

    /* A round that has completed on one side must complete on the other, whenever it looks. */
    struct side last = side_pair(PARTITIONS, SIDE_MEDIUM);
    side_round(&last, 1);
    side_start(&last);
    side_mark_all(&last, 2);
    test_barrier();
    if (!first)
        test_sleep_us(100000);
    side_finish(&last, 2);
    left[left_count++] = last;
    test_end();

    /* Whatever has arrived is data, and has stayed within its buffer. What came from Alloc_mem is
     * not the program's to use any more. */
    for (int i = 0; !test_route_is("mapped") && i < left_count; i++) {
        const unsigned char *bytes = left[i].buffer;
        for (size_t at = 0; at < left[i].size; at++)
            CHECK(bytes[at] == TEST_BLANK || bytes[at] == test_byte(1, at) ||
                  bytes[at] == test_byte(2, at));
        test_free(left[i].buffer);
    }
    return 0;
}
