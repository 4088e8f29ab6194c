/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory from MPIX_Alloc_mem: what it costs, and what a forked child sees of it. One rank. */
#include "support/test.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

enum { MOST_BLOCKS = 20000 };

static unsigned char *blocks[MOST_BLOCKS];

static unsigned char *allocate(size_t size)
{
    unsigned char *block;
    CHECK_OK(MPIX_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &block));
    return block;
}

static void free_blocks(int count)
{
    for (int i = 0; i < count; i++)
        CHECK_OK(MPIX_Free_mem(blocks[i]));
}

struct usage {
    size_t mappings, mapped, resident;
};

/* Of partix's file. */
static struct usage usage(void)
{
    struct usage total = {0};
    FILE *maps = fopen("/proc/self/smaps", "r");
    CHECK(maps);
    bool ours = false;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        if (strstr(line, "memfd:partix")) {
            ours = true;
            total.mappings++;
        } else if (ours && strncmp(line, "Size:", 5) == 0) {
            total.mapped += KIB * strtoul(line + 5, NULL, 10);
        } else if (ours && strncmp(line, "Rss:", 4) == 0) {
            total.resident += KIB * strtoul(line + 4, NULL, 10);
            ours = false;
        }
    }
    fclose(maps);
    return total;
}

static long page_faults(void)
{
    struct rusage self;
    CHECK_EQ(getrusage(RUSAGE_THREAD, &self), 0);
    return self.ru_minflt;
}

static void touch(unsigned char *block, size_t size)
{
    for (size_t at = 0; at < size; at += 4 * KIB)
        ((volatile unsigned char *)block)[at] = 1;
}

static struct rlimit set_limit(int resource, rlim_t value)
{
    struct rlimit before;
    CHECK_EQ(getrlimit(resource, &before), 0);
    CHECK_EQ(setrlimit(resource, &(struct rlimit){value, before.rlim_max}), 0);
    return before;
}

/* ---- Costs ---- */

/* Each block is larger than the last, and too large to be kept. Together they pass the limit. */
static void freed_file_space_is_reused(void)
{
    struct rlimit before = set_limit(RLIMIT_FSIZE, 200 * MIB);
    for (size_t size = 100 * MIB; size < 110 * MIB; size += MIB) {
        unsigned char *block = allocate(size);
        CHECK(usage().mapped >= size);
        CHECK_OK(MPIX_Free_mem(block));
    }
    /* Past the limit the MPI library serves the call. */
    unsigned char *block = allocate(201 * MIB);
    CHECK(usage().mapped < 200 * MIB);
    CHECK_OK(MPIX_Free_mem(block));
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
}

static void blocks_share_mappings_and_waste_little(void)
{
    static const size_t sizes[] = {4 * KIB + 1, 33 * KIB, 130 * KIB, 256 * KIB, 33 * MIB};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        int count = sizes[i] < MIB ? MOST_BLOCKS / 2 : 60;
        size_t total = count * sizes[i], kept = usage().mapped;
        for (int block = 0; block < count; block++)
            blocks[block] = allocate(sizes[i]);
        struct usage held = usage();
        test_context("blocks of %zu bytes", sizes[i]);
        CHECK(held.mappings < 200);
        CHECK(held.mapped >= total && held.mapped < kept + total + total / 5);
        free_blocks(count);
        CHECK(usage().mapped <= 64 * MIB);
    }
}

static void churn_takes_no_page_faults(void)
{
    static const size_t sizes[] = {24 * MIB, 5000, 9 * MIB, 300 * KIB};
    long before = 0;
    for (int step = -3; step < 10; step++) {
        before = step == 0 ? page_faults() : before;
        for (int i = 0; i < TEST_COUNT(sizes); i++) {
            blocks[i] = allocate(sizes[i]);
            touch(blocks[i], sizes[i]);
        }
        free_blocks(TEST_COUNT(sizes));
    }
    CHECK_MSG(page_faults() - before < 2000, "%ld faults", page_faults() - before);
}

/* The blocks that stay keep every mapping in use. */
static void freed_pages_are_given_back(void)
{
    enum { COUNT = 640, SIZE = 256 * KIB, EVERY = 16 };
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = allocate(SIZE);
        touch(blocks[i], SIZE);
        test_fill(blocks[i], 0, 64, i);
    }
    CHECK(usage().resident >= (size_t)COUNT * SIZE);
    for (int i = 0; i < COUNT; i++)
        if (i % EVERY != 0)
            CHECK_OK(MPIX_Free_mem(blocks[i]));
    CHECK(usage().resident <= (size_t)COUNT / EVERY * SIZE + 65 * MIB);
    for (int i = 0; i < COUNT; i += EVERY) {
        CHECK_PAYLOAD(blocks[i], 0, 64, i);
        CHECK_OK(MPIX_Free_mem(blocks[i]));
    }
}

/* ---- Contents ---- */

static size_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* Both ends of each block hold its address, which shows an overlap or a page that was lost. */
static void *allocate_at_random(void *seed)
{
    enum { HELD = 200, END = 2048 };
    struct {
        unsigned char *base;
        size_t size;
    } held[HELD] = {{0}};
    for (int step = 0; step < 3000 + HELD; step++) {
        size_t i = step < 3000 ? next_random(seed) % HELD : (size_t)step - 3000;
        if (held[i].base) {
            CHECK_PAYLOAD(held[i].base, 0, END, (uintptr_t)held[i].base);
            CHECK_PAYLOAD(held[i].base, held[i].size - END, END, (uintptr_t)held[i].base);
            CHECK_OK(MPIX_Free_mem(held[i].base));
            held[i].base = NULL;
        } else if (step < 3000) {
            size_t most = 4 * KIB << next_random(seed) % 12;
            held[i].size = 4 * KIB + next_random(seed) % most;
            held[i].base = allocate(held[i].size);
            CHECK_EQ((uintptr_t)held[i].base % (held[i].size < 64 * KIB ? 64 : 4 * KIB), 0);
            test_fill(held[i].base, 0, END, (uintptr_t)held[i].base);
            test_fill(held[i].base, held[i].size - END, END, (uintptr_t)held[i].base);
        }
    }
    return NULL;
}

static void threads_get_blocks_of_their_own(void)
{
    uint64_t seeds[] = {1, 2, 3};
    pthread_t threads[TEST_COUNT(seeds)];
    for (int i = 0; i < TEST_COUNT(seeds); i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, allocate_at_random, &seeds[i]), 0);
    for (int i = 0; i < TEST_COUNT(seeds); i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    CHECK(usage().mapped <= 64 * MIB);
}

static void a_bad_free_is_refused(void)
{
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    unsigned char *block = allocate(8 * KIB);
    CHECK_ERROR(MPIX_Free_mem(block + 64), MPI_ERR_BASE, "not the start of a block");
    CHECK_ERROR(MPIX_Free_mem(block + 4 * KIB), MPI_ERR_BASE, "not the start of a block");
    CHECK_OK(MPIX_Free_mem(block));
    CHECK_ERROR(MPIX_Free_mem(block), MPI_ERR_BASE, "freed before");
}

/* ---- fork ---- */

static void await_child(pid_t child)
{
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

/* The parent overwrites and frees before the child looks, and the child before the parent does. */
static void check_snapshot(bool without_descriptors)
{
    static const size_t sizes[] = {4 * KIB + 8, MIB, 3 * MIB + 1};
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        blocks[i] = allocate(sizes[i]);
        test_fill(blocks[i], 0, sizes[i], 1);
    }
    unsigned char *freed = allocate(70 * MIB);
    test_fill(freed, MIB, KIB, 1);
    int cue[2];
    CHECK_EQ(pipe(cue), 0);
    int lowest_free = dup(cue[0]);
    CHECK_EQ(close(lowest_free), 0);
    struct rlimit before = set_limit(RLIMIT_NOFILE, without_descriptors ? lowest_free : 256);

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        char byte;
        CHECK_EQ(read(cue[0], &byte, 1), 1);
        CHECK_PAYLOAD(freed, MIB, KIB, 1);
        CHECK_EQ(freed[0], 0);
        for (int i = 0; i < TEST_COUNT(sizes); i++) {
            CHECK_PAYLOAD(blocks[i], 0, sizes[i], 1);
            test_fill(blocks[i], 0, sizes[i], 3);
        }
        pid_t grandchild = fork();
        if (grandchild == 0) {
            CHECK_PAYLOAD(blocks[1], 0, sizes[1], 3);
            _exit(EXIT_SUCCESS);
        }
        await_child(grandchild);
        free_blocks(TEST_COUNT(sizes));
        _exit(EXIT_SUCCESS);
    }
    for (int i = TEST_COUNT(sizes) - 1; i >= 0; i--)
        test_fill(blocks[i], 0, sizes[i], 2);
    freed[0] = 2;
    CHECK_OK(MPIX_Free_mem(freed));
    CHECK_EQ(write(cue[1], "", 1), 1);
    await_child(child);
    for (int i = 0; i < TEST_COUNT(sizes); i++)
        CHECK_PAYLOAD(blocks[i], 0, sizes[i], 2);
    free_blocks(TEST_COUNT(sizes));
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &before), 0);
    CHECK_EQ(close(cue[0]) | close(cue[1]), 0);
}

static void a_child_gets_a_snapshot(void)
{
    check_snapshot(false);
    check_snapshot(true);
    check_snapshot(false);
}

static void a_child_copies_only_touched_pages(void)
{
    enum { SIZE = 256 * MIB };
    static unsigned char present[SIZE / (4 * KIB)];
    unsigned char *block = allocate(SIZE);
    block[SIZE / 2] = block[SIZE - 1] = 7;
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        size_t page = (size_t)getpagesize(), pages = 0;
        CHECK_EQ(mincore(block, SIZE, present), 0);
        for (size_t i = 0; i < SIZE / page; i++)
            pages += present[i] & 1;
        CHECK(pages * page <= 8 * MIB);
        CHECK(block[SIZE / 2] == 7 && block[SIZE - 1] == 7 && block[0] == 0);
        _exit(EXIT_SUCCESS);
    }
    await_child(child);
    CHECK_OK(MPIX_Free_mem(block));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST_CASE(freed_file_space_is_reused),
        TEST_CASE(blocks_share_mappings_and_waste_little),
        TEST_CASE(churn_takes_no_page_faults),
        TEST_CASE(freed_pages_are_given_back),
        TEST_CASE(threads_get_blocks_of_their_own),
        TEST_CASE(a_bad_free_is_refused),
        TEST_CASE(a_child_gets_a_snapshot),
        TEST_CASE(a_child_copies_only_touched_pages),
    };
    return test_main(argc, argv, MPI_THREAD_MULTIPLE, cases, TEST_COUNT(cases));
}
