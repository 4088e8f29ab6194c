/* SPDX-License-Identifier: BSD-3-Clause */
/* A message of more than 4 GiB, in partitions of more than 2 GiB. */
#include "properties/process.h"
#include "support/side.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static const size_t SIZE = (4ULL << 30) + (6 << 20);

/* Only every STRIDE-th block holds a payload. Except on the mapped route, the sender's other pages
 * stay the kernel's shared page of zeros, so that it needs next to no memory. */
enum { BLOCK = 64, STRIDE = (1 << 20) - 4096 + 8, EXTRA_MOST = 64 << 20 };

static void check_message(const unsigned char *buffer)
{
    for (size_t offset = 0; offset + STRIDE < SIZE; offset += STRIDE) {
        CHECK_PAYLOAD(buffer, offset, BLOCK, 1);
        CHECK_EQ(buffer[offset + BLOCK], 0);
    }
    CHECK_PAYLOAD(buffer, SIZE - BLOCK, BLOCK, 1);
}

static void fill_message(unsigned char *buffer)
{
    for (size_t offset = 0; offset + STRIDE < SIZE; offset += STRIDE) {
        test_fill(buffer, offset, BLOCK, 1);
        buffer[offset + BLOCK] = 0;
    }
    test_fill(buffer, SIZE - BLOCK, BLOCK, 1);
}

static unsigned char *allocate(size_t size)
{
    unsigned char *buffer;
    if (test_route_is("mapped")) {
        CHECK_OK(MPIX_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &buffer));
        return buffer;
    }
    buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    madvise(buffer, size, test_rank == 0 ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    return buffer;
}

static void release(unsigned char *buffer, size_t size)
{
    if (test_route_is("mapped"))
        CHECK_OK(MPIX_Free_mem(buffer));
    else
        CHECK_EQ(munmap(buffer, size), 0);
}

static long peak_memory(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss * 1024;
}

/* Staging takes nothing this large, whatever the setting. */
static const char *expected_route(void)
{
    bool readable = process_can_read_peer();
    if (test_route_is("mapped"))
        return "mapped";
    return test_route_is("network") || test_route_is("tcp") || !readable ? "network"
                                                                         : "single-copy";
}

/* The count and the type are the receiver's. */
static void transfer(unsigned char *buffer, MPI_Count count, MPI_Datatype type)
{
    const char *route = expected_route();
    MPIX_Request request;
    MPI_Status status;
    if (test_rank == 0) {
        fill_message(buffer);
        CHECK_OK(MPIX_Psend_init(buffer, 2, SIZE / 2, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &request));
    } else {
        CHECK_OK(
            MPIX_Precv_init(buffer, 1, count, type, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    }
    double begin = MPI_Wtime();
    CHECK_OK(MPIX_Start(&request));
    if (test_rank == 0)
        CHECK_OK(MPIX_Pready_list(2, ((int[]){1, 0}), request));
    CHECK_OK(MPIX_Wait(&request, &status));
    CHECK_STR(partix_request_route(request), route);
    CHECK_OK(MPIX_Request_free(&request));
    if (test_rank == 1) {
        MPI_Count received;
        CHECK_OK(MPI_Get_elements_x(&status, MPI_BYTE, &received));
        CHECK_EQ(received, SIZE);
        printf("%zu bytes by %s in %.3f seconds\n", SIZE, route, MPI_Wtime() - begin);
    }
}

/* `gap` bytes are left out before the receiver's last block. */
static void run(size_t gap)
{
    size_t buffers = test_route_is("mapped") ? 2 : 1;
    if ((size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < (buffers + 1) * SIZE)
        test_skip("the machine has too little memory");

    MPI_Datatype quarter, type;
    CHECK_OK(MPI_Type_contiguous((int)((SIZE - BLOCK) / 4), MPI_BYTE, &quarter));
    CHECK_OK(MPI_Type_create_struct(2, (int[]){4, BLOCK},
                                    (MPI_Aint[]){0, (MPI_Aint)(SIZE - BLOCK + gap)},
                                    (MPI_Datatype[]){quarter, MPI_BYTE}, &type));
    CHECK_OK(MPI_Type_commit(&type));

    long before = peak_memory();
    unsigned char *buffer = allocate(SIZE + gap);
    transfer(buffer, gap ? 1 : (MPI_Count)SIZE, gap ? type : MPI_BYTE);
    if (test_rank == 1) {
        memmove(buffer + SIZE - BLOCK, buffer + SIZE - BLOCK + gap, BLOCK);
        check_message(buffer);
    }
    size_t resident = test_route_is("mapped") ? 2 * SIZE : test_rank * SIZE;
    CHECK_MSG(peak_memory() - before < (long)resident + EXTRA_MOST, "the peak rose by %ld bytes",
              peak_memory() - before);
    release(buffer, SIZE + gap);
    CHECK_OK(MPI_Type_free(&type));
    CHECK_OK(MPI_Type_free(&quarter));
}

static void contiguous(void)
{
    run(0);
}

/* The network route then packs all of it. */
static void with_a_gap(void)
{
    run(8);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(contiguous), TEST_CASE(with_a_gap)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
