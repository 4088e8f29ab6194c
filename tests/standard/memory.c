/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Alloc_mem shares memory only on request. Either kind works in all calls. */
#include <stdio.h>
#include <stdlib.h>

#include <partix-mpi.h>

#include "support/test.h"

enum { LARGE = 2 << 20, SMALL = 100, PIECES = 20000 };

static const int sizes[] = {SMALL, LARGE};

static unsigned char *allocate(int size)
{
    unsigned char *memory;
    CHECK_OK(MPI_Alloc_mem(size, MPI_INFO_NULL, &memory));
    return memory;
}

static void ordinary_calls(void)
{
    int peer = 1 - test_rank;
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        unsigned char *out = allocate(sizes[i]);
        unsigned char *in = allocate(sizes[i]);
        test_fill(out, 0, sizes[i], test_rank);
        CHECK_OK(MPI_Sendrecv(out, sizes[i], MPI_BYTE, peer, 0, in, sizes[i], MPI_BYTE, peer, 0,
                              MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_PAYLOAD(in, 0, sizes[i], peer);
        CHECK_OK(MPI_Bcast(out, sizes[i], MPI_BYTE, 1, MPI_COMM_WORLD));
        CHECK_PAYLOAD(out, 0, sizes[i], 1);
        CHECK_OK(MPI_Free_mem(out));
        CHECK_OK(MPI_Free_mem(in));
    }
}

static void windows(void)
{
    int peer = 1 - test_rank;
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        int size = sizes[i];
        unsigned char *exposed = allocate(size);
        unsigned char *local = allocate(size);
        MPI_Win window;
        CHECK_OK(MPI_Win_create(exposed, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
        test_fill(local, 0, size, test_rank);
        CHECK_OK(MPI_Win_fence(0, window));
        CHECK_OK(MPI_Put(local, size, MPI_BYTE, peer, 0, size, MPI_BYTE, window));
        CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
        CHECK_PAYLOAD(exposed, 0, size, peer);

        test_fill(local, 0, size, 9);
        CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window));
        CHECK_OK(MPI_Get(local, size, MPI_BYTE, peer, 0, size, MPI_BYTE, window));
        CHECK_OK(MPI_Win_unlock(peer, window));
        CHECK_PAYLOAD(local, 0, size, test_rank);
        CHECK_OK(MPI_Win_free(&window));
        CHECK_OK(MPI_Free_mem(exposed));
        CHECK_OK(MPI_Free_mem(local));
    }
}

/* `info_value` is for the key partix_alloc_mem, or NULL for none. */
static void check_route(const char *info_value, bool shared)
{
    unsigned char *buffer;
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    if (info_value)
        CHECK_OK(MPI_Info_set(info, "partix_alloc_mem", info_value));
    CHECK_OK(MPI_Alloc_mem(LARGE, info, &buffer));
    CHECK_OK(MPI_Info_free(&info));
    MPI_Request request;
    test_fill(buffer, 0, LARGE, test_rank);
    if (test_rank == 0)
        CHECK_OK(MPI_Psend_init(buffer, 1, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                                &request));
    else
        CHECK_OK(MPI_Precv_init(buffer, 1, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                                &request));
    CHECK_OK(MPI_Start(&request));
    if (test_rank == 0)
        CHECK_OK(MPI_Pready(0, request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_PAYLOAD(buffer, 0, LARGE, 0);
    CHECK_STR(partix_request_route(partix_request_from_mpi(request)), shared ? "mapped" : "staged");
    CHECK_OK(MPI_Request_free(&request));
    CHECK_OK(MPI_Free_mem(buffer));
}

static void memory_is_shared_on_request(void)
{
    check_route(NULL, getenv("PARTIX_ALLOC_MEM") != NULL);
    check_route(" Shared", true);
    check_route("library", false);
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int lines = 0;
    for (int c = getc(maps); c != EOF; c = getc(maps))
        lines += c == '\n';
    fclose(maps);
    return lines;
}

static void small_pieces_need_no_segments(void)
{
    static unsigned char *pieces[PIECES];
    int before = count_mappings();
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = allocate(SMALL);
        test_fill(pieces[i], 0, SMALL, i);
    }
    CHECK(count_mappings() - before < PIECES / 100);
    for (int i = 0; i < PIECES; i++) {
        CHECK_PAYLOAD(pieces[i], 0, SMALL, i);
        CHECK_OK(MPI_Free_mem(pieces[i]));
    }
}

static void either_name_frees(void)
{
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        void *memory;
        CHECK_OK(MPIX_Alloc_mem(sizes[i], MPI_INFO_NULL, &memory));
        CHECK_OK(PMPI_Free_mem(memory));
        CHECK_OK(MPIX_Free_mem(allocate(sizes[i])));
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(ordinary_calls),
        TEST_CASE(windows),
        TEST_CASE(memory_is_shared_on_request),
        TEST_CASE(small_pieces_need_no_segments),
        TEST_CASE(either_name_frees),
    };
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
