/* SPDX-License-Identifier: BSD-3-Clause */
/* A message of more than 4 GiB, in partitions of more than 2 GiB. */
#include "support/side.h"

#include <sys/mman.h>
#include <unistd.h>

static const size_t SIZE = (4ULL << 30) + (6 << 20);

/* Only every STRIDE-th block holds a payload. The sender's other pages stay the kernel's shared
 * page of zeros, so that it needs next to no memory. */
enum { BLOCK = 64, STRIDE = (1 << 20) - 4096 + 8 };

static void check_message(const unsigned char *buffer)
{
    for (size_t offset = 0; offset + STRIDE < SIZE; offset += STRIDE) {
        CHECK_PAYLOAD(buffer, offset, BLOCK, 1);
        CHECK_EQ(buffer[offset + BLOCK], 0);
    }
    CHECK_PAYLOAD(buffer, SIZE - BLOCK, BLOCK, 1);
}

static void send_message(unsigned char *buffer)
{
    for (size_t offset = 0; offset + STRIDE < SIZE; offset += STRIDE)
        test_fill(buffer, offset, BLOCK, 1);
    test_fill(buffer, SIZE - BLOCK, BLOCK, 1);

    api_request request;
    CHECK_OK(API(Psend_init)(buffer, 2, SIZE / 2, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                             &request));
    CHECK_OK(API(Start)(&request));
    CHECK_OK(API(Pready)(1, request));
    CHECK_OK(API(Pready)(0, request));
    CHECK_OK(API(Wait)(&request, MPI_STATUS_IGNORE));
    CHECK_OK(API(Request_free)(&request));
}

static void receive_message(unsigned char *buffer)
{
    api_request request;
    MPI_Status status;
    CHECK_OK(
        API(Precv_init)(buffer, 1, SIZE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    CHECK_OK(API(Start)(&request));
    CHECK_OK(API(Wait)(&request, &status));
    CHECK_OK(API(Request_free)(&request));

    MPI_Count count;
    CHECK_OK(MPI_Get_elements_x(&status, MPI_BYTE, &count));
    CHECK_EQ(count, SIZE);
    check_message(buffer);
}

static void sizes_are_64_bit(void)
{
    if ((size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 2 * SIZE)
        test_skip("it needs a machine with 9 GiB of memory");

    unsigned char *buffer =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    madvise(buffer, SIZE, test_rank == 0 ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    if (test_rank == 0)
        send_message(buffer);
    else
        receive_message(buffer);
    munmap(buffer, SIZE);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(sizes_are_64_bit)};
    return test_main(argc, argv, MPI_THREAD_SINGLE, cases, TEST_COUNT(cases));
}
